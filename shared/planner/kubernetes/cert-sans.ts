import { isValidSan } from '../../kubeadm';
import { correctedSans } from '../../kubeadm/san';
import { CONFIG_MAPS, KUBEADM_FILE, type ApiServer, type FileDiff } from '../../model';
import { badSansIn, configurationsIn } from '../../queries/kubernetes/sans';
import { agree, listOf } from '../../words';
import type { Draft } from '../draft';
import type { Topology } from './topology';

const quoted = (names: string[]): string => listOf(names.map((name) => JSON.stringify(name)));

/** kubeadm rejects a bad name in the middle of a join, so a plan with a replacement needs a good list first. */
export function planCertSans(
  draft: Draft,
  api: ApiServer,
  { gone, added, survivors }: Topology,
  after: string[],
): string[] {
  const { assessment, choices } = draft;
  const arriving = [
    ...added,
    ...gone.flatMap(({ hadControlPlane, replacement }) => (hadControlPlane && replacement) || []),
  ];
  // invalid-cert-san cannot know which hosts will join, and their names count too.
  const bad = badSansIn(assessment, arriving);
  const names = choices.certSans;
  if (bad.length === 0) {
    if (names) draft.refuse("The API server's names are all valid, so they are not replaced. Leave the list out.");
    return [];
  }
  const configurations = configurationsIn(assessment);
  const listed = configurations.flatMap(({ certSans }) => certSans);
  const recommended = correctedSans([...listed, ...bad.map(({ name }) => name)]);
  const causes = bad.map(({ name, problem, sources }) =>
    [`${JSON.stringify(name)} ${problem}.`, ...sources.map(({ text }) => text.replace(/\.?$/, '.'))].join(' '),
  );
  draft.ask({
    kind: 'cert-sans',
    recommended,
    question: `Which names should the API server's certificate have, without ${quoted(bad.map(({ name }) => name))}?`,
    advice: `${causes.join(' ')} kubeadm would fail on ${agree(bad, 'it', 'them')}.`,
    flag: recommended.map((name) => `--cert-san ${name.replace('*', '\\*')}`).join(' ') || '--cert-san NAME',
    answered: names !== undefined,
    optional: arriving.length === 0,
  });
  for (const { name, sources } of bad) {
    for (const { host, text } of sources) {
      draft.followUp(host, `Correct ${JSON.stringify(name)} at its source, or Kubespray brings it back. ${text}`);
    }
  }
  if (!names) return [];
  const stillBad = names.filter((name) => !isValidSan(name));
  if (stillBad.length > 0) draft.refuse(`kubeadm would reject ${quoted(stillBad)} too. Correct the list.`);

  const copies = configurations.filter(({ certSans }) => !certSans.every(isValidSan));
  if (copies.length === 0) return [];
  if (draft.plan.strategy === 'none') draft.act('repair', 'correct the certificate names');
  const step = { title: "Correct the API server's names", why: 'kubeadm rejects the list as it is.', after };
  const files = copies.flatMap(({ host, certSans }) =>
    host !== null && survivors.some((survivor) => survivor.host === host)
      ? draft.change({
          ...step,
          id: `kubernetes/cert-sans/${host}`,
          host,
          action: { kind: 'set-file-sans', host, names },
          diffs: [diffOf(KUBEADM_FILE, certSans, names)],
          undo: 'The old file is put back.',
        })
      : [],
  );
  const stored = draft.change({
    ...step,
    id: 'kubernetes/cert-sans/config-map',
    host: api.host,
    title: `${step.title} in the ConfigMap`,
    action: { kind: 'set-stored-sans', api, names },
    diffs: [diffOf(`ConfigMap ${CONFIG_MAPS.kubeadm}`, copies[0]?.certSans ?? [], names)],
    undo: 'The old contents are put back.',
  });
  return [...files, ...stored];
}

function diffOf(path: string, before: string[], after: string[]): FileDiff {
  const onlyIn = (some: string[], others: string[], sign: string): string[] =>
    some.filter((name) => !others.includes(name)).map((name) => `${sign}  - ${name}`);
  return { path, lines: [...onlyIn(before, after, '-'), ...onlyIn(after, before, '+')] };
}
