import { problemsIn } from '../../diagnosis/verdict';
import { COMPONENTS, type Component, type Guard, type Renewal } from '../../model';
import { fileNameOf } from '../../paths';
import { certificatesInUse, isInvalid, type UsedCertificate } from '../../queries/certificates/in-use';
import { obstacleTo, usersOf } from '../../queries/certificates/words';
import { isCore } from '../../queries/clock';
import { hostsOf, nameOfCluster } from '../../queries/etcd';
import { traitsOf } from '../../queries/supervisors';
import { countOf, listOf } from '../../words';
import { reachableIn, type Draft, type Phase, type StepInput } from '../draft';
import { stopStep } from '../member-steps';
import { clockObstacle } from './clock';

/** As long as each installer's own. */
const DAYS = { kubeadm: 365, kubespray: 36_500 };

const isUrgent = (use: UsedCertificate): boolean =>
  use.role !== 'tool' && (isInvalid(use) || use.missingNames.length > 0);

function byHost(uses: readonly UsedCertificate[]): Map<string, UsedCertificate[]> {
  const groups = new Map<string, UsedCertificate[]>();
  for (const use of uses) groups.set(use.host, [...(groups.get(use.host) ?? []), use]);
  return groups;
}

/**
 * What is still valid is renewed with the rest, or on a healthy cluster. It never holds up another repair.
 * This answers cert-expired, cert-expiring and address-mismatch. None reports the names that a move will need.
 */
function chooseRenewals(draft: Draft): UsedCertificate[] {
  const { assessment, choices } = draft;
  const changing = new Set(choices.gone.flatMap(({ host, replacement }) => [host, replacement]));
  const uses = certificatesInUse(assessment).filter(({ host }) => !changing.has(host));
  const stuck = uses.filter((use) => isUrgent(use) && use.isCore && obstacleTo(use));
  const [first] = stuck;
  if (first) draft.refuse(`The certificates of ${usersOf(stuck)} cannot be renewed. ${obstacleTo(first)}`);

  const due = uses.filter((use) => (isUrgent(use) || use.validity !== 'valid') && !obstacleTo(use));
  const isQuiet = problemsIn(assessment.findings).length === 0 && changing.size === 0 && !choices.snapshot;
  return due.some(isUrgent) || (isQuiet && !clockObstacle(draft, hostsOf(due))) ? due : [];
}

export const renewCertificates: Phase = (draft, after) => {
  if (draft.recoveries.length === 0) return after;
  draft.renewed.push(...chooseRenewals(draft));
  if (draft.renewed.length === 0) return after;
  draft.act('repair', 'renew the certificates');
  expectSelfRestart(draft);

  const isServing = draft.recoveries.some(({ cluster }) => cluster.quorum === 'held');
  const ends = [...after];
  let previous = after;
  for (const [host, uses] of byHost(draft.renewed.filter((use) => use.isCore))) {
    const held = stopBeforeKubelet(draft, host, uses, previous);
    const renewed = draft.change(renewStep(draft, host, uses, held));
    const proved = proveServing(draft, host, uses, renewed);
    ends.push(...proved);
    if (isServing) previous = proved;
  }
  for (const [host, uses] of byHost(draft.renewed.filter((use) => !use.isCore))) {
    const followUp = { host, text: `Renew the certificates on ${host}.`, command: 'requorum resume', urgent: false };
    draft.change({ ...renewStep(draft, host, uses, ends), optional: true, followUp });
  }
  const copied = shareCopies(draft, ends);
  // Only a replacement, which is given these copies, has to wait for them.
  return draft.choices.gone.some(({ replacement }) => replacement) ? [...ends, ...copied] : ends;
};

function renewStep(draft: Draft, host: string, uses: UsedCertificate[], after: string[]): StepInput {
  const renewals = uses.flatMap(({ certificate: { path }, ca, signer, missingNames }): Renewal[] => {
    if (!ca || !signer) return [];
    const days = signer.keyFile.endsWith('-key.pem') ? DAYS.kubespray : DAYS.kubeadm;
    return [{ path, ca: ca.path, signer, addNames: missingNames, days }];
  });
  const restartsKubelet = uses.some(({ role }) => role === 'kubelet');
  const signers = hostsOf(renewals.map(({ signer }) => signer));
  const peers = uses.some((use) => use.isCore) ? hostsOf(draft.renewed.filter((use) => use.isCore)) : [];
  const hosts = [...new Set([host, ...signers, ...peers])];
  const guard: Guard = { kind: 'clocks-agree', hosts, text: `The clocks of ${listOf(hosts)} agree.` };
  const added = [...new Set(renewals.flatMap(({ addNames }) => addNames))];
  return {
    id: `certificates/renew/${host}`,
    host,
    title: `Renew ${countOf(renewals.length, 'certificate')}${restartsKubelet ? ', and restart the kubelet' : ''}`,
    why:
      `The same authority signs ${listOf(renewals.map(({ path }) => fileNameOf(path)))} again, on ${listOf(signers)}` +
      `${added.length > 0 ? `, adding ${listOf(added)}` : ''}. No key changes, or leaves its host.`,
    after,
    guards: hosts.length > 1 ? [guard] : [],
    action: { kind: 'renew-certificates', host, renewals, restartsKubelet },
    undo: 'The old certificates are put back, expired or not.',
  };
}

/** A member that certificates keep out fails and starts again by itself, so the plan must fit both states. */
function expectSelfRestart(draft: Draft): void {
  const urgent = draft.renewed.filter(isUrgent);
  for (const { cluster, strategy, intact } of draft.recoveries) {
    const isHit = (roles: UsedCertificate['role'][]): boolean =>
      urgent.some(({ host, role }) => roles.includes(role) && cluster.members.some((member) => member.host === host));
    if (strategy !== 'repair' || !isHit(['etcd', 'kubelet'])) continue;
    for (const member of intact) member.mayBeDown = member.state !== 'serving';
    if (cluster.quorum === 'held' || !isHit(['etcd'])) continue;
    draft.risk(
      `No snapshot of ${nameOfCluster(cluster)} can be taken until its certificates are valid. ` +
        'Renewing them touches no data.',
    );
  }
}

/** A kubelet that gets its certificate back starts every static pod, even an etcd whose data is to be replaced. */
function stopBeforeKubelet(draft: Draft, host: string, uses: UsedCertificate[], after: string[]): string[] {
  if (!uses.some(({ role }) => role === 'kubelet')) return after;
  const held = draft.recoveries.flatMap((recovery) => {
    const replaced = recovery.strategy === 'repair' ? recovery.emptied : reachableIn(recovery);
    const member = replaced.find((one) => one.host === host && one.state !== 'serving')?.instance;
    if (!member || !traitsOf(member).followsKubelet) return [];
    const stop = stopStep(recovery, member, 'The kubelet would start it on the data that it has.', after);
    return draft.change({ ...stop, id: `certificates/hold/${host}` });
  });
  return [...after, ...held];
}

function proveServing(draft: Draft, host: string, uses: UsedCertificate[], after: string[]): string[] {
  if (!uses.some(({ role }) => role === 'etcd')) return after;
  const proofs = draft.recoveries.flatMap(({ path, intact }) => {
    const member = intact.find((one) => one.host === host && one.state === 'serving')?.instance;
    if (!member) return [];
    return draft.check({
      id: `${path}/renewed/${host}`,
      host,
      after,
      title: 'Check that it still serves',
      why: 'etcd reads its certificate anew for each connection, so it needs no restart.',
      action: { kind: 'await-serving', member },
    });
  });
  return [...after, ...proofs];
}

/** Under Kubespray every etcd host keeps a copy of each host's certificates. */
function shareCopies(draft: Draft, after: string[]): string[] {
  const renewed = draft.renewed.filter((use) => use.isCore);
  return draft.assessment.hosts.filter(isCore).flatMap(({ name: host, certificates }) => {
    const copies = certificates.flatMap(({ path, fingerprint }) => {
      const sources = renewed.filter(({ certificate }) => certificate.path === path);
      const from = sources.find(({ certificate }) => certificate.fingerprint === fingerprint)?.host;
      return from && path.endsWith('.pem') && !sources.some((use) => use.host === host) ? { path, from } : [];
    });
    if (copies.length === 0 || draft.isGone(host)) return [];
    return draft.change({
      id: `certificates/copies/${host}`,
      host,
      after,
      title: "Update its copies of the other hosts' certificates",
      why: 'Kubespray would otherwise hand the old ones out again.',
      action: { kind: 'copy-certificates', host, copies },
      undo: 'The old copies are put back.',
    });
  });
}

/** The components that must be restarted to take up their new certificates. */
export function componentsRenewed({ renewed }: Draft, host: string): Component[] {
  return COMPONENTS.filter((component) => renewed.some((use) => use.host === host && use.role === component));
}

export const checkServed: Phase = (draft, after) => {
  const checks = [...byHost(draft.renewed.filter(({ listeners }) => listeners.length > 0))].flatMap(([host, uses]) => {
    const isLeftDown = draft.recoveries.some(({ untouched }) => untouched.some((member) => member.host === host));
    if (isLeftDown) return [];
    return draft.check({
      id: `certificates/served/${host}`,
      host,
      after,
      title: 'Check the certificates that it serves',
      why: 'A new file proves nothing until each port presents it.',
      action: { kind: 'check-served', host, listeners: uses.flatMap(({ listeners }) => listeners) },
    });
  });
  return [...after, ...checks];
};
