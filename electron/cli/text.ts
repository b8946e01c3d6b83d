import type { Move } from '../../shared/journal/events';
import { hasTouched, isUndoing, openFollowUps, type RunState } from '../../shared/journal/fold';
import { lossInWords, lossOf } from '../../shared/journal/loss';
import { movesOf } from '../../shared/journal/moves';
import {
  choicesNeeded,
  formatPlace,
  formatPosition,
  type Assessment,
  type Finding,
  type Inventory,
  type Plan,
  type Step,
} from '../../shared/model';
import { nameOfCluster } from '../../shared/queries/etcd';
import { quorumInWords } from '../../shared/queries/quorum';
import { cleanUpInWords, observedInWords } from '../../shared/report/standing';
import { countOf, formatDuration, stepLabel } from '../../shared/words';
import { table } from './terminal';

const indent = (text: string, spaces = 2): string => text.replace(/^(?=.)/gm, ' '.repeat(spaces));
const section = (title: string, items: string[]): string[] =>
  items.length > 0 ? [`${title}:\n${indent(items.join('\n'))}`] : [];

export function inventoryText({ hosts }: Inventory): string {
  const rows = hosts.map(({ name, address, port, user, roles, unresolved }) => [
    name,
    unresolved.address ? '(unresolved)' : address,
    String(port ?? '-'),
    unresolved.user ? '(unresolved)' : (user ?? '-'),
    roles.join(', ') || '-',
  ]);
  return table([['HOST', 'ADDRESS', 'PORT', 'USER', 'ROLES'], ...rows]);
}

function findingText(finding: Finding): string {
  const details = [
    ...finding.evidence.map(({ host, text }) => `${host ? `${host}: ` : ''}${text}`),
    `Repair: ${finding.repair}`,
    ...finding.commands.map((command) => `$ ${command}`),
    ...finding.symptoms.map(({ id, summary }) => `Explains ${id}: ${summary}`),
  ];
  return `[${finding.severity}] ${finding.id}: ${finding.summary}\n${indent(details.join('\n'))}`;
}

export function diagnosisText({ headline, clusters, states, findings, hosts }: Assessment): string {
  const rows = states.map(({ name, state }) => {
    const members = clusters.flatMap((cluster) => cluster.members.filter(({ host }) => host === name));
    const roles = members.map((m) => `${m.name || m.id}: ${m.isLeader ? 'leader' : m.state.replaceAll('-', ' ')}`);
    return [name, state, roles.join(', ')];
  });
  const quorums = clusters
    .filter(({ voters }) => voters > 0)
    .map((cluster) => `Quorum of ${nameOfCluster(cluster)}: ${cluster.quorum} (${quorumInWords(cluster)})`);
  const unknown = hosts.flatMap(({ name, unknown }) => unknown.map(({ what, why }) => `${name}: ${what}: ${why}`));
  return [
    headline,
    [table([['HOST', 'STATE', 'MEMBER'], ...rows]), ...quorums].join('\n'),
    ...findings.map(findingText),
    ...section('Could not be seen', unknown),
  ].join('\n\n');
}

function stepText(step: Step, index: number, withCommands: boolean): string {
  const diffs = step.diffs.flatMap(({ path, lines }) => [path, ...lines.map((line) => `  ${line}`)]);
  const commands = withCommands && !step.skip ? step.commands.map((text) => `$ ${text.replaceAll('\n', '\n  ')}`) : [];
  const details = [step.skip ? `Will be skipped: ${step.skip}` : step.why, ...diffs, ...commands];
  return `${String(index + 1).padStart(2)}. ${stepLabel(step)}\n${indent(details.join('\n'), 6)}`;
}

export function planText(plan: Plan, withCommands: boolean): string {
  const open = choicesNeeded(plan).map(
    ({ question, advice, flag }) => `${question}\n  ${advice}\n  Answer with ${flag}`,
  );
  const sources = plan.sources.map(({ chosen, kind, place, lastEntry, revision, modifiedAt }) => [
    chosen ? '*' : ' ',
    kind,
    formatPlace(place),
    lastEntry ? formatPosition(lastEntry) : '',
    revision === null ? '' : `revision ${revision}`,
    modifiedAt ? `${formatDuration(Date.now() - Date.parse(modifiedAt))} old` : '',
  ]);
  const heading = plan.steps.length > 0 ? `Plan ${plan.id}: ${plan.title}` : 'There is no plan yet.';
  return [
    plan.steps.length + plan.refusals.length + open.length > 0 ? heading : 'The cluster is healthy. The plan is empty.',
    ...section('Refused', plan.refusals),
    ...section('Choices needed', open),
    ...section('Copies of the data', sources.length > 0 ? [table(sources)] : []),
    ...section(
      'Steps',
      plan.steps.map((step, index) => stepText(step, index, withCommands)),
    ),
    ...section('Risks', plan.risks),
    ...(plan.steps.length > 0
      ? [`Nothing is deleted: old data and files go to ${plan.asideFolder} on their host.`]
      : []),
  ].join('\n\n');
}

export function movesText(moves: readonly Move[]): string[] {
  return section(
    'Ways on, the best first',
    moves.map(({ text, command }) => `${text}\n  $ ${command}`),
  );
}

export function outcomeText(state: RunState): string {
  const steps = [...state.steps.values()];
  const pass = state.passes.at(-1);
  const took = formatDuration(Date.parse(state.updatedAt) - Date.parse(pass?.startedAt ?? state.createdAt));
  const isUndo = isUndoing(state);
  const words = {
    healthy: 'The cluster is healthy. Nothing was changed.',
    recovered: isUndo ? `Undone in ${took}.` : `Recovered in ${took}.`,
    partial: 'The run ended with work left to do.',
    refused: `Refused. Nothing ${hasTouched(state) ? 'more ' : ''}was changed.`,
    failed: `The ${isUndo ? 'undo' : 'run'} failed.`,
  };
  const headline = state.cleanUp
    ? `${cleanUpInWords(state)} The run stays recovered.`
    : words[pass?.outcome ?? 'partial'];
  const { problem } = state.cleanUp ?? state;
  const seen = state.observedAt && observedInWords(state);
  const loss = lossOf(state);
  const notStarted = steps.filter(({ status }) => status === 'not-started').length;
  return [
    [headline, problem?.message, problem?.advice].filter(Boolean).join('\n'),
    ...section('Last seen', seen ? [seen] : []),
    ...section('Data', loss ? [lossInWords(loss)] : []),
    ...section(
      'Skipped',
      steps.filter(({ status }) => status === 'skipped').map(({ step, reason }) => `${stepLabel(step)}. ${reason}`),
    ),
    ...(state.outcome === 'failed' && !isUndo && notStarted > 0
      ? [`${countOf(notStarted, 'step')} did not start.`]
      : []),
    ...section(
      'Follow-ups',
      openFollowUps(state).map(
        ({ text, command, urgent }) => `${urgent ? 'URGENT: ' : ''}${text}${command ? `\n  $ ${command}` : ''}`,
      ),
    ),
    ...section(
      'Backups',
      state.backups.map(({ host, path, what }) => `${what}: ${host}:${path}`),
    ),
    ...movesText(movesOf(state)),
    `Report: requorum report ${state.run} --format html`,
  ].join('\n\n');
}
