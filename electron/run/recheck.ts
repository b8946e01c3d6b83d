import { setTimeout as sleep } from 'node:timers/promises';
import { buildClusters } from '../../shared/diagnosis/clusters';
import { refusal } from '../../shared/errors';
import { hasTouched, type RunState } from '../../shared/journal/fold';
import { choicesNeeded, peerUrls, shareUrl, type Assessment, type HostFacts } from '../../shared/model';
import { planRecovery } from '../../shared/planner/plan';
import { etcdsIn, factsOf, labelOf } from '../../shared/queries/etcd';
import type { Fleet } from '../ssh/types';
import type { Scope } from '../steps/work';
import type { Prober } from '../survey/etcd';
import { examine, isDisputed } from '../survey/examine';
import { awaitElection, refresh, surveyHosts } from '../survey/survey';
import { requiredHosts } from './hosts';
import { describeChanges } from './plan-changes';
import { isSamePlan } from './plan-id';

/** A member that runs answers within this. The full-length probe goes on meanwhile, and guards its removal. */
const FIRST_ANSWER_MS = 200;

/** Reads the hosts again, and refuses unless they still fit the plan. */
export async function recheck(fleet: Fleet, state: RunState, probe: Scope['probe']): Promise<void> {
  const { assessment: before, choices } = state;
  const missing = before.clusters.flatMap(({ members }) => members.filter(({ state }) => state === 'unreachable'));
  const prober: Prober = (witness, urls) =>
    Promise.all(
      urls.map((url) => {
        const provisional = sleep(FIRST_ANSWER_MS, { url, answer: 'silent', connectMs: null } as const);
        const wasSilent = missing.some((member) => member.peerUrls.includes(url));
        return Promise.race([probe(witness, url), ...(wasSilent ? [provisional] : [])]);
      }),
    );
  const watch = { onHost: () => {}, prober };
  if (hasTouched(state)) return refuseForeignChanges(state, await surveyHosts(fleet, requiredHosts(state), watch));
  let now = await refresh(fleet, before, requiredHosts(state), watch);

  // A missing host whose port now refuses connections has booted, and its disk may change the plan.
  const answersOf = (seen: Assessment, urls: string[]): string[] =>
    etcdsIn(seen).flatMap(({ peers }) => peers.filter(({ url }) => urls.includes(url)).map(({ answer }) => answer));
  const booted = missing.filter(
    ({ peerUrls: urls }) => answersOf(now, urls).includes('refused') && !answersOf(before, urls).includes('refused'),
  );
  const bootedHosts = booted.flatMap(({ host }) => host ?? []);
  now = await refresh(fleet, now, bootedHosts, watch);
  now = await awaitElection(fleet, now, watch);
  if (isDisputed(before) || isDisputed(now)) now = await examine(fleet, now, watch);

  const again = planRecovery(withFilesAsRead(now, before), choices);
  if (isSamePlan(state, now, again)) return;
  const approved = { assessment: before, plan: planRecovery(before, choices) };
  const reason =
    again.refusals[0] ??
    choicesNeeded(again)[0]?.question ??
    describeChanges(approved, { assessment: now, plan: again });
  throw refusal(`The cluster has changed since this plan was made. ${reason}`);
}

/** The chosen snapshot and gzipped backups were read for the plan, which a survey has no time for. */
function withFilesAsRead(now: Assessment, before: Assessment): Assessment {
  const hosts = now.hosts.map((host) => {
    const read = host.backups.length > 0 ? (factsOf(before, host.name)?.backups ?? []) : [];
    const backups = host.backups.map(
      (one) => read.find(({ path, modifiedAt }) => path === one.path && modifiedAt === one.modifiedAt) ?? one,
    );
    return { ...host, backups };
  });
  return { ...now, hosts, snapshot: before.snapshot };
}

/** Once the run has changed things, the cluster may differ from the plan's, but only in the ways that it planned. */
function refuseForeignChanges({ assessment, choices, plan }: RunState, fresh: HostFacts[]): void {
  const before = buildClusters(assessment, choices.keep);
  // Whose hosts these are was settled with the plan. Half-way through it, they may not know each other.
  const hosts = assessment.hosts.map((old) => (!old.foreign && fresh.find(({ name }) => name === old.name)) || old);
  const now = buildClusters({ ...assessment, hosts }, choices.keep);
  const added = plan.steps.flatMap(({ action }) => (action.kind === 'add-learner' ? peerUrls(action.member) : []));
  const moved = plan.steps.flatMap(({ action }) => (action.kind === 'move-member' ? action.to : []));
  const joining = plan.after.flatMap(({ members }) => members.filter(({ fate }) => fate === 'added'));
  for (const cluster of now.filter(({ quorum }) => quorum === 'held')) {
    const old = before.find(({ key }) => key === cluster.key);
    if (plan.strategy !== 'restore' && old?.id && old.id !== cluster.id) {
      throw refusal(`The hosts now serve cluster ${cluster.id}, not ${old.id}.`);
    }
    const expected = [...added, ...moved, ...(old?.members.flatMap((member) => member.peerUrls) ?? [])];
    const stranger = cluster.members.find(
      (member) => !shareUrl(member.peerUrls, expected) && !joining.some(({ host }) => host === member.host),
    );
    if (stranger) throw refusal(`${labelOf(stranger)} has joined the cluster, and not through this run.`);
  }
}
