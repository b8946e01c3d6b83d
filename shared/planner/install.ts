import { addressIn } from '../addresses';
import { distributionOf } from '../distributions';
import { dataPaths, USUAL_DATA_DIRS } from '../model';
import { folderOf } from '../paths';
import { etcdOn, factsOf, labelOf } from '../queries/etcd';
import { traitsOf } from '../queries/supervisors';
import { leavingIn, type Draft, type Recovery, type StepInput } from './draft';
import { setAsideStep, stopStep } from './member-steps';
import { newCertificatesFor, type Growth, type NewMember } from './new-members';

/** Makes a host ready to run etcd as its donor does. It can join after the steps that are returned. */
export function planInstall(draft: Draft, recovery: Recovery, newMember: NewMember, growth: Growth): string[] {
  const { began, started = began, open } = growth;
  const { instance: member, donor } = newMember;
  const { host } = member;
  const existing = etcdOn(draft.assessment, member.cluster, host);
  const old = existing && { ...member, install: existing.install, settings: existing.settings };
  const stopped = old ? draft.change(stopStep(recovery, old, 'Its data belongs to an earlier member.', began)) : began;
  const cleared = old ? draft.change(setAsideStep(recovery, old, [...stopped, ...open])) : began;

  // All copies share the operator's link. Taken in turn, the first host can join while the next still receives.
  const program = copyOnce(draft, newMember, {
    name: 'etcd',
    paths: [traitsOf(donor).program ?? []].flat(),
    after: [...stopped, ...copiesOfEtcd(draft)],
    title: `Copy etcd from ${donor.host}`,
    why: 'All members run the same version.',
  });
  const certified = planCertificates(draft, recovery, newMember, stopped, started);
  const service = draft.change({
    id: `${recovery.path}/join/${host}/service`,
    host,
    title: 'Install the unit and the configuration',
    why: `They are ${donor.host}'s, with this host's name and address. It cannot start before it is added.`,
    after: stopped,
    action: { kind: 'install-service', donor, member },
    undo: 'The files are set aside.',
  });
  // A reinstalled host may have kept its data disk, and the survey checks for data only in the usual places.
  const { dataDir, walDir } = dataPaths(member);
  const leftovers = factsOf(draft.assessment, host)?.system?.leftovers.dataDirs ?? [];
  const isKnownEmpty =
    USUAL_DATA_DIRS.includes(dataDir) && walDir.startsWith(dataDir + '/') && !leftovers.includes(dataDir);
  const emptied = old || isKnownEmpty ? service : draft.change(setAsideStep(recovery, member, service));
  return [...cleared, ...program, ...certified, ...emptied];
}

/** The main and the events cluster use the same programs and certificates, so these are copied once a host. */
function copyOnce(
  draft: Draft,
  { donor, instance: { host } }: Pick<NewMember, 'donor' | 'instance'>,
  { name, paths, ...step }: { name: string; paths: string[] } & Pick<StepInput, 'title' | 'why' | 'after'>,
): string[] {
  const id = `install/${host}/${name}`;
  if (draft.plan.steps.some((planned) => planned.id === id)) return [id];
  const action = { kind: 'copy-files', from: donor.host, to: host, paths } as const;
  return draft.change({ id, host, ...step, action, undo: 'The files are set aside.' });
}

const copiesOfEtcd = ({ plan }: Draft): string[] =>
  plan.steps.map(({ id }) => id).filter((id) => /^install\/.+\/etcd$/.test(id));

/** They are as large as etcd itself, and no join needs them, so they come last. */
export function planTools(draft: Draft, newMember: Pick<NewMember, 'donor' | 'instance'>, serving: string[]): string[] {
  const after = [...serving, ...copiesOfEtcd(draft)];
  const { donor } = newMember;
  const [{ program }, { setUp }] = [traitsOf(donor), distributionOf(donor)];
  if (!program || !setUp) return after;
  const paths = ['etcdctl', 'etcdutl'].map((tool) => `${folderOf(program)}/${tool}`);
  const [title, why] = [`Copy etcd's tools from ${donor.host}`, setUp.whyTools];
  return copyOnce(draft, newMember, { name: 'tools', paths, title, why, after });
}

function planCertificates(
  draft: Draft,
  recovery: Recovery,
  newMember: NewMember,
  after: string[],
  started: string[],
): string[] {
  const { donor, instance } = newMember;
  const { host } = instance;
  const id = `install/${host}/certificates`;
  if (draft.plan.steps.some((planned) => planned.id === id)) return [id];

  const gone = leavingIn(recovery).map(({ member }) => labelOf(member));
  const certificates = newCertificatesFor(draft, donor, instance, gone);
  if (certificates && 'refusal' in certificates) draft.refuse(certificates.refusal);
  if (!certificates || 'refusal' in certificates || certificates.requests.length === 0) return [];
  const { copied, why, requests, names, whyIssued } = certificates;
  const title = `Copy the certificates from ${donor.host}`;
  const trusted = copyOnce(draft, newMember, { name: 'authority', paths: copied, title, why, after });
  return draft.change({
    id,
    host,
    title: 'Issue its certificates',
    why: whyIssued,
    // Making keys is heavy, and virtual hosts may share a processor with the survivor. It fits into the election.
    after: [...trusted, ...started],
    action: { kind: 'issue-certificates', host, requests, names: certificateNames(names, recovery, newMember) },
    undo: 'The files are set aside.',
  });
}

/** The donor's names, less those of the gone hosts, plus the new member's. */
function certificateNames(inherited: string[], recovery: Recovery, { addresses }: NewMember): string[] {
  const dropped = leavingIn(recovery).flatMap(({ member }) => [labelOf(member), ...member.peerUrls.map(addressIn)]);
  return [...new Set([...inherited.filter((name) => !dropped.includes(name)), 'localhost', '127.0.0.1', ...addresses])];
}
