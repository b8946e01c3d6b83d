import { toProblem } from '../../shared/errors';
import type { HostFacts } from '../../shared/model';
import { withoutRepeats } from '../certificates/read';
import { batching, readRecord, type Check } from '../host';
import { UnreachableError, type Fleet, type Shell } from '../ssh/types';
import { detectEtcd } from '../supervisors';
import { findBackups } from './backups';
import { readEtcd, type Prober } from './etcd';
import { readNode } from './node';
import { readSystem } from './system';

export interface Watch {
  /** Called as soon as a host is known to answer, and again with all its facts. */
  onHost(facts: HostFacts): void;
  prober?: Prober;
}

/** Settings that cannot be used, such as a missing SSH config, stop a connection before it is tried. */
function connected<Kind extends Shell>(shell: Kind, name: string): Kind {
  const unreached = (error: unknown): never => {
    const { kind, message, advice } = toProblem(error);
    if (kind !== 'input') throw error;
    throw new UnreachableError(name, { cause: 'ssh-settings', message, advice: advice ?? 'Correct it.' });
  };
  return { ...shell, exec: (script, options) => shell.exec(script, options).catch(unreached) };
}

/** Reads one host, and changes nothing. */
export async function surveyHost(fleet: Fleet, name: string, { onHost, prober }: Watch): Promise<HostFacts> {
  const shell = connected(fleet.shell(name), name);
  const blank = (): HostFacts => ({
    name,
    observedAt: new Date().toISOString(),
    failure: null,
    system: null,
    etcd: [],
    kubernetes: null,
    certificates: [],
    backups: [],
    unknown: [],
  });
  const facts = blank();
  const check: Check = (what, fallback, read) =>
    read().catch((error: unknown) => {
      if (error instanceof UnreachableError) facts.failure = error.failure;
      else facts.unknown.push({ what, why: fleet.redact(toProblem(error).message) });
      return fallback;
    });

  const firstRound = batching(shell);
  const backups = check('backups', [], () => findBackups(firstRound));
  // The system goes last, so that the host reads its clock just before it answers.
  const [record, detected, completeNode, system] = await Promise.all([
    check('the record of earlier runs', undefined, () => readRecord(firstRound)),
    check('how etcd is installed', null, () => detectEtcd(firstRound)),
    check('how Kubernetes is installed', null, () => readNode(firstRound)),
    check('the system', null, () => readSystem(firstRound)),
  ]);
  // Without knowing what is installed, a member's host would pass for a blank one.
  if (system && detected && completeNode) {
    facts.system = { ...system, unsupportedLayout: detected.unsupported };
    if (record) facts.record = record;
    onHost(structuredClone(facts));
    const reading = Promise.all(
      detected.installed.map((installed) => readEtcd(shell, facts, installed, check, prober)),
    );
    const hasQuorum = reading.then((all) =>
      all.every(({ etcd }) => etcd.process !== 'running' || etcd.status?.leaderId),
    );
    const [members, { certificates, ...kubernetes }] = await Promise.all([reading, completeNode(check, hasQuorum)]);
    Object.assign(facts, kubernetes);
    facts.etcd = members.map(({ etcd }) => etcd);
    facts.certificates = withoutRepeats([...members.flatMap(({ certificates }) => certificates), ...certificates]);
  }
  facts.backups = await backups;
  return facts.failure ? { ...blank(), failure: facts.failure } : { ...facts, observedAt: new Date().toISOString() };
}
