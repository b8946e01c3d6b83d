// How a person reads the product's answers.
import type { LabHost } from '../../electron/drill/host';
import type { Obstacle } from './faults/primitive';
import type { Json } from './product';
import type { World } from './world';

/** The product may know a member only by its etcd name, or by its address. */
const namesOf = ({ name, address }: LabHost) => [name, name.replace(/^n/, 'etcd'), address];

const hostCalled = ({ lab }: World, label: string) => lab.hosts.find((host) => namesOf(host).includes(label));

export const findingsOf = (answer: Json): Json[] =>
  (answer.findings ?? answer.symptoms ?? []).flatMap((finding) => [finding, ...findingsOf(finding)]);

/** What a diagnosis, a plan or a run's report tells its reader, each with the hosts that it is said of. */
function statementsOf(answer: Json): string[] {
  // A report's findings date from before the run.
  const findings = answer.steps ? [] : findingsOf(answer);
  const failed = (answer.steps ?? []).filter(({ status }) => status === 'failed');
  return [
    ...findings.map(({ hosts, summary, cause, repair, evidence }) => [hosts, summary, cause, repair, evidence]),
    ...(answer.hosts ?? []).map(({ name, failure, unknown }) => [name, failure, unknown]),
    ...failed.map(({ host, reason, advice }) => [host, reason, advice]),
    ...(answer.followUps ?? []).map(({ host, text }) => [host, text]),
    ...(answer.refusals ?? []),
    ...[answer.headline, answer.problem, answer.error, answer.reason],
  ].map((statement) => JSON.stringify(statement ?? ''));
}

/** The finding of a diagnosis that is about an obstacle. */
export function findingOn({ host, findings }: Obstacle, answer: Json) {
  const isAbout = ({ id, hosts }) => findings.includes(id) && hosts.some((name) => namesOf(host).includes(name));
  return answer.verdict ? findingsOf(answer).find(isAbout) : undefined;
}

export function isStated(obstacle: Obstacle, answer: Json) {
  const mention = new RegExp(`\\b(${namesOf(obstacle.host).join('|')})\\b`);
  const isSaid = (text: string) => mention.test(text) && obstacle.words?.test(text);
  return findingOn(obstacle, answer) !== undefined || statementsOf(answer).some(isSaid);
}

/** The flags that answer a choice as recommended. Null if the answer would be a lie, or there is none to give. */
export function answerTo(choice: Json, world: World): string[] | null {
  const { kind, host, recommended } = choice;
  const isGone = (label: string) => world.gone.has(hostCalled(world, label)!);
  const isObstructed = (label: string) => world.obstacles.some((one) => one.host === hostCalled(world, label));
  switch (kind) {
    case 'gone':
      // A host in its own place means "reinstalled", which is not why an obstructed one fails.
      if (!isGone(host) && (recommended !== host || isObstructed(host))) return null;
      return recommended ? ['--replace', `${host}=${recommended}`] : ['--remove', host];
    case 'confirm-off':
      return choice.hosts.every((label) => hostCalled(world, label)?.isOn === false) ? ['--confirm-off'] : null;
    case 'keep':
      return ['--keep', recommended ?? choice.candidates[0].host];
    case 'snapshot': {
      const [newest] = choice.backups.toSorted((one, other) => (other.revision ?? 0) - (one.revision ?? 0));
      return newest ? ['--snapshot', `${newest.place.host ?? 'local'}:${newest.place.path}`] : null;
    }
    case 'accept-data-loss':
      return ['--accept-data-loss'];
    case 'endpoint':
      return ['--endpoint', recommended];
    case 'add':
      return recommended.flatMap((name) => ['--add', name]);
    case 'cert-sans':
      return recommended.flatMap((name) => ['--cert-san', name]);
    default:
      return null;
  }
}

/** Also the optional questions about hosts, which a person who knows the answer would not leave open. */
export const questionsOf = (plan: Json): Json[] => [
  ...plan.choicesNeeded,
  ...(plan.decisions ?? []).filter(({ kind, answered, optional }) => optional && !answered && /gone|add/.test(kind)),
];

export const canRun = (plan: Json) => !plan.error && plan.refusals.length + plan.choicesNeeded.length === 0;

export const isSuccess = (report: Json) => ['healthy', 'recovered'].includes(report?.outcome);

/** In a line, why an answer is not the end. */
export function gistOf(answer: Json): string {
  if (answer.verdict) return `${answer.verdict}: ${findingsOf(answer).map(({ id, hosts }) => `${id}(${hosts})`)}`;
  const failed = answer.steps?.find(({ status }) => status === 'failed');
  const words = [
    ...[answer.outcome, answer.title, failed?.id],
    answer.error?.message ?? answer.problem?.message ?? answer.reason ?? failed?.reason,
    ...(answer.refusals ?? []),
    ...(answer.choicesNeeded ?? []).map(({ question }) => question),
  ];
  return words.filter(Boolean).join('; ');
}
