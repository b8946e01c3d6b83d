import {
  canRun,
  choicesNeeded,
  formatPlace,
  type Assessment,
  type Choices,
  type EtcdCluster,
  type FollowUp,
  type Plan,
  type PlannedMember,
  type Step,
} from '../model';
import { countOf, listOf, stepLabel } from '../words';
import { findingBlocks, memberText, observedAt, quorumText } from './diagnosis';
import {
  code,
  facts,
  group,
  list,
  paragraph,
  table,
  type Block,
  type Document,
  type Span,
  type Text,
} from './document';
import { byName, CLUSTER_NAMES, dateTime, figure, nameOf, NONE, position } from './wording';

const FATES: Record<PlannedMember['fate'], string> = {
  kept: 'Kept',
  restarted: 'Restarted',
  source: 'Source of the data',
  rejoined: 'Rejoined',
  added: 'Added',
};

export function runbookDocument(assessment: Assessment, choices: Choices, plan: Plan): Document {
  const observed = observedAt(assessment);
  const changing = plan.steps.filter(({ changes, skip }) => changes && !skip);
  const obstacles = [...plan.refusals, ...choicesNeeded(plan).map(({ question, flag }) => `${question} (${flag})`)];
  return {
    kind: 'Runbook',
    title: assessment.inventory.name,
    status: canRun(plan) ? { status: plan.title, tone: 'quiet' } : { status: 'Cannot run yet', tone: 'warn' },
    lead: [
      paragraph(assessment.headline),
      ...facts({
        Plan: { code: plan.id },
        Observed: observed && dateTime(observed),
        Steps: `${countOf(plan.steps.length, 'step')}, of which ${changing.length} change something`,
        'Hosts changed': listOf([...new Set(changing.flatMap(({ host }) => host ?? []))]),
        'Set aside in': changing.length ? { code: plan.asideFolder } : null,
      }),
    ],
    sections: [
      { title: 'What stands in the way', blocks: list(obstacles) },
      { title: 'Findings', blocks: findingBlocks(assessment) },
      { title: 'Choices', blocks: choiceBlocks(choices) },
      { title: 'What may be lost', blocks: riskBlocks(plan) },
      {
        title: 'Before and after',
        blocks: assessment.clusters.map((cluster) => {
          const planned = plan.after.find((after) => after.cluster === cluster.key)?.members;
          const after = planned?.map((member): Side => [member.host ?? member.name, FATES[member.fate]]);
          return comparisonBlock(cluster, after ?? memberSides(cluster), null);
        }),
      },
      { title: 'Steps', blocks: plan.steps.map(stepBlock) },
      {
        title: 'Follow-ups',
        blocks: followUpBlocks([
          ...plan.steps.flatMap((step) => (step.skip && step.followUp) || []),
          ...plan.followUps,
        ]),
      },
    ],
  };
}

function stepBlock(step: Step, index: number): Block {
  const title = `${index + 1}. ${stepLabel(step)}`;
  if (step.skip) return group(title, facts({ 'Will be skipped': step.skip }));
  return group(title, [
    paragraph(step.why),
    ...facts({
      'Checked first': step.guards.map(({ text }) => text).join(' '),
      'Way back': step.changes ? step.undo : 'None is needed: the cluster stays as it is.',
      'If it fails': step.optional ? 'The run goes on.' : null,
    }),
    ...code('sh', step.commands),
    ...step.diffs.flatMap(({ path, lines }) => code('diff', [`--- ${path}`, `+++ ${path}`, ...lines])),
  ]);
}

export function choiceBlocks(choices: Choices): Block[] {
  const { gone, confirmOff, keep, snapshot, acceptDataLoss, endpoint, kubeconfig, context, certSans } = choices;
  const { add = [], retire = [] } = choices;
  const made: (Text | false | undefined)[] = [
    ...gone.map(({ host, replacement }) => {
      if (replacement === host) return `${host} was reinstalled, and joins again.`;
      return `${host} is gone for good, ${replacement ? `and ${replacement} takes its place` : 'with no replacement'}.`;
    }),
    ...retire.map(
      (host, at) => `${host} retires, ${add[at] ? `and ${add[at]} takes its place` : 'with no replacement'}.`,
    ),
    ...add.slice(retire.length).map((host) => `${host} is added.`),
    confirmOff && 'The operator confirmed that the gone hosts are powered off or isolated.',
    keep && `The data on ${keep} wins.`,
    snapshot && ['The snapshot to restore is ', { code: formatPlace(snapshot) }],
    acceptDataLoss && 'The operator accepted a loss of data.',
    endpoint && ['The new control-plane endpoint is ', { code: endpoint }],
    kubeconfig && ['The kubeconfig is ', { code: formatPlace(kubeconfig) }],
    context && ['The context is ', { code: context }],
    certSans && ["The API server's extra certificate names are ", { code: certSans.join(', ') || 'none' }],
  ];
  return list(made.flatMap((text) => (text ? [text] : [])));
}

export function riskBlocks({ risks, losesData, sources }: Plan): Block[] {
  const verdict = losesData
    ? 'This plan drops data that is known to exist.'
    : 'This plan drops no data that is known to exist.';
  const rows = sources.map(({ kind, place, lastEntry, revision, modifiedAt, chosen }): Text[] => [
    [{ code: formatPlace(place) }, ' ', chosen ? { status: 'Chosen', tone: 'good' } : ''],
    kind === 'survivor' ? 'Survivor' : 'Backup',
    position(lastEntry),
    figure(revision),
    modifiedAt ? dateTime(modifiedAt) : NONE,
  ]);
  return [
    paragraph(verdict),
    ...list(risks),
    ...table(['Copy of the data', 'Kind', 'Last log entry', 'Revision', 'Last written'], rows),
  ];
}

export function followUpBlocks(followUps: FollowUp[]): Block[] {
  return followUps.flatMap(({ host, text, command }, index) => [
    paragraph(host && !mentions(text, host) ? `${host}: ${text}` : text),
    // Neighbours that share a command show it once, after the last of them.
    ...code('sh', command && command !== followUps[index + 1]?.command ? [command] : []),
  ]);
}

function mentions(text: string, host: string): boolean {
  return text.split(/[\s,:']+|\.(?!\S)/).includes(host);
}

/** A member on one side of a comparison. Members are matched by host, because a rejoin changes the ID. */
type Side = [host: string, state: Text];

export function memberSides({ members }: EtcdCluster): Side[] {
  return byName(members).map((member) => [nameOf(member), memberText(member)]);
}

export function comparisonBlock(before: EtcdCluster, after: Side[], quorumAfter: Span[] | null): Block {
  const sides = [new Map(memberSides(before)), new Map(after)];
  const hosts = [...new Set(sides.flatMap((side) => [...side.keys()]))];
  return group(
    CLUSTER_NAMES[before.key],
    table(
      ['Member on', 'Before', 'After'],
      [
        ...hosts.map((host) => [host, ...sides.map((side) => side.get(host) ?? 'Not a member')]),
        ['All', quorumText(before), quorumAfter ?? countOf(after.length, 'member')],
      ],
    ),
  );
}
