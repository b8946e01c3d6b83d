import { addressIn } from '../addresses';
import { etcdOn, factsOf, labelOf } from '../queries/etcd';
import type { CertificateRequest } from '../model/actions';
import { dataPaths, USUAL_DATA_DIRS, type Instance } from '../model/instance';
import { folderOf } from '../paths';
import type { Case } from './cases';
import type { Draft, StepInput } from './draft';
import type { Growth } from './grow';
import { setAsideStep, stopStep } from './member-steps';
import { certificateLabel, type Newcomer } from './new-members';

/** Kubespray gives each host three certificates. */
function certificatesOf(host: string, { settings }: Instance): CertificateRequest[] {
  const folder = folderOf(settings['cert-file'] ?? '');
  return ['member', 'admin', 'node'].map((kind) => ({
    certFile: `${folder}/${kind}-${host}.pem`,
    keyFile: `${folder}/${kind}-${host}-key.pem`,
    commonName: `etcd-${kind}-${host.split('.')[0]}`,
  }));
}

export function certificatePaths(host: string, instance: Instance): string[] {
  return certificatesOf(host, instance).flatMap(({ certFile, keyFile }) => [certFile, keyFile]);
}

/** Makes a host ready to run etcd as its donor does. It can join after the steps that are returned. */
export function planInstall(draft: Draft, found: Case, newcomer: Newcomer, growth: Growth): string[] {
  const { began, started = began, open } = growth;
  const { instance: member, donor } = newcomer;
  const { host } = member;
  const existing = etcdOn(draft.assessment, member.cluster, host);
  const old = existing && { ...member, install: existing.install, settings: existing.settings };
  const stopped = old ? draft.change(stopStep(found, old, 'Its data belongs to an earlier member.', began)) : began;
  const cleared = old ? draft.change(setAsideStep(found, old, [...stopped, ...open])) : began;

  const shared = planSharedFiles(draft, found, newcomer, stopped, started);
  const service = draft.change({
    id: `${found.path}/join/${host}/service`,
    host,
    title: 'Install the unit and the configuration',
    why: `They are ${donor.host}'s, with this host's name and address. It cannot start before it is added.`,
    after: stopped,
    action: { kind: 'install-service', donor, member },
    undo: 'The files are set aside.',
  });
  // A reinstalled host may have kept its data disk, and the survey looks for data only in the usual places.
  const { dataDir, walDir } = dataPaths(member);
  const leftovers = factsOf(draft.assessment, host)?.system?.leftovers.dataDirs ?? [];
  const isKnownEmpty =
    USUAL_DATA_DIRS.includes(dataDir) && walDir.startsWith(dataDir + '/') && !leftovers.includes(dataDir);
  const emptied = old || isKnownEmpty ? service : draft.change(setAsideStep(found, member, service));
  return [...cleared, ...shared, ...emptied];
}

/** The main and the events cluster use the same programs and certificates, so these are copied once a host. */
function copyOnce(
  draft: Draft,
  { donor, instance: { host } }: Newcomer,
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
export function planTools(draft: Draft, newcomer: Newcomer, serving: string[]): string[] {
  const after = [...serving, ...copiesOfEtcd(draft)];
  const { install, host } = newcomer.donor;
  if (install.layout !== 'systemd') return after;
  const paths = ['etcdctl', 'etcdutl'].map((tool) => `${folderOf(install.binary)}/${tool}`);
  const [title, why] = [`Copy etcd's tools from ${host}`, 'Kubespray expects them on every member.'];
  return copyOnce(draft, newcomer, { name: 'tools', paths, title, why, after });
}

function planSharedFiles(draft: Draft, found: Case, newcomer: Newcomer, after: string[], started: string[]): string[] {
  const { donor, instance } = newcomer;
  const { host } = instance;
  if (donor.install.layout !== 'systemd') return after;
  // All copies share the operator's link. Taken in turn, the first host can join while the next still receives.
  const program = copyOnce(draft, newcomer, {
    name: 'etcd',
    paths: [donor.install.binary],
    after: [...after, ...copiesOfEtcd(draft)],
    title: `Copy etcd from ${donor.host}`,
    why: 'All members run the same version.',
  });
  const id = `install/${host}/certificates`;
  if (draft.plan.steps.some((planned) => planned.id === id)) return [...program, id];

  const authority = donor.settings['trusted-ca-file'] ?? '';
  const files = etcdOn(draft.assessment, donor.cluster, donor.host)?.certificateFiles ?? [];
  if (!certificateLabel(donor) || !files.includes('ca-key.pem')) {
    draft.refuse(
      `No member has Kubespray's certificate layout with ca-key.pem beside ${authority || 'its certificate'}, so none ` +
        `can be issued for ${host}. Put the authority's key back, or remove the gone member without replacing it.`,
    );
  }
  const superseded = [...found.gone.map(({ member }) => labelOf(member)), host].flatMap((name) =>
    certificatePaths(name, donor),
  );
  const carried = files.map((name) => `${folderOf(authority)}/${name}`).filter((path) => !superseded.includes(path));
  const why = "In Kubespray's layout every member holds the authority and all certificates.";
  const title = `Copy the certificates from ${donor.host}`;
  const trusted = copyOnce(draft, newcomer, { name: 'authority', paths: carried, title, why, after });
  draft.change({
    id,
    host,
    title: 'Issue its certificates',
    why: 'A new address needs new certificates. The existing authority signs them, on this host.',
    // Making keys is heavy, and virtual hosts may share a processor with the survivor. It fits into the election.
    after: [...trusted, ...started],
    action: {
      kind: 'issue-certificates',
      host,
      authority,
      requests: certificatesOf(host, donor),
      names: certificateNames(draft, found, newcomer),
    },
    undo: 'The files are set aside.',
  });
  return [...program, id];
}

/** The donor's names, less those of the gone hosts, plus the newcomer's. */
function certificateNames(draft: Draft, { gone }: Case, { donor, addresses }: Newcomer): string[] {
  const certificates = factsOf(draft.assessment, donor.host)?.certificates ?? [];
  const inherited = certificates.find(({ path }) => path === donor.settings['cert-file'])?.names ?? [];
  const dropped = gone.flatMap(({ member }) => [labelOf(member), ...member.peerUrls.map(addressIn)]);
  return [...new Set([...inherited.filter((name) => !dropped.includes(name)), 'localhost', '127.0.0.1', ...addresses])];
}
