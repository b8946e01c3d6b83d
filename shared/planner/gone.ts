import { addressIn } from '../addresses';
import { parseInitialCluster, type Decision, type EtcdCluster, type MemberView } from '../model';
import { etcdsIn, factsOf, instanceOn, isAbandoned, labelOf, membersIn, votersAmong } from '../queries/etcd';
import { controlPlanesIn } from '../queries/kubernetes/nodes';
import { leftOutOf, mayHaveGoneOn, openIntent, recordIn } from '../queries/record';
import { agree, listOf } from '../words';
import type { Draft, Recovery } from './draft';
import { unlistedMember } from './member-steps';
import { firstFree, possibleReplacements, whyNotReplacement } from './replacements';

/** Unreachable is not dead: only the operator declares a host gone, and not against its peers' word. */
export function askAboutGone(draft: Draft, recovery: Recovery): void {
  for (const { member, replacement } of recovery.gone) {
    const reason = whyNotGone(member) ?? (replacement && whyNotReplacement(draft, recovery, replacement, member));
    if (reason) draft.refuse(reason);
  }
  const open = [...recovery.untouched, ...recovery.gone.map(({ member }) => member)];
  for (const member of recovery.cluster.members.filter((member) => open.includes(member))) {
    if (!['alive-to-peers', 'unknown'].includes(member.state) || draft.isGone(labelOf(member)))
      askAbout(draft, recovery, member);
  }
  if (recovery.strategy !== 'repair') askIfOff(draft, recovery);
}

function whyNotGone(member: MemberView): string | null {
  const name = labelOf(member);
  switch (member.state) {
    case 'alive-to-peers':
      return `${name} is not gone: SSH does not reach it, but it still answers its peers. Fix SSH, or power it off, then look again.`;
    case 'serving':
    case 'running':
      return `${name} is not gone: its etcd is running. Leave it out of your choices, or retire it.`;
    case 'stopped':
      return `${name} is not gone: it answers and its data is intact. Leave it out of your choices, and it will be started.`;
    default:
      return null;
  }
}

function askAbout(draft: Draft, recovery: Recovery, member: MemberView): void {
  const { cluster, strategy, alarms, emptied, gone } = recovery;
  const host = labelOf(member);
  const replacements = possibleReplacements(draft, recovery, member);
  const planned = openIntent(draft.assessment)?.gone.find((choice) => choice.host === host)?.replacement;
  const recommended = firstFree(draft, host, [...replacements.filter((name) => name === planned), ...replacements]);
  const reinstalled = recommended === host && !instanceOn(draft.assessment, cluster.key, host);
  const otherwise = recommended
    ? `${recommended} answers and holds no etcd data, so it can take its place.`
    : 'No spare host answers. Add one, or remove the member and run with fewer.';
  const reinstallation = {
    question: `Was ${host} reinstalled?`,
    advice: `${host} answers but has no etcd, so it can join again as a new member.`,
  };
  // Starting members or lifting an alarm needs no decision about the others, but etcd adds no member while one is missing.
  const hasOtherWork = membersIn(cluster, 'stopped').length + alarms.length > 0;
  const optional = strategy === 'repair' && hasOtherWork && emptied.length + gone.length === 0;
  const question = goneQuestion(draft, host, replacements, recommended, otherwise);
  draft.ask({ ...question, ...(reinstalled && reinstallation), optional });
}

export function goneQuestion(
  draft: Draft,
  host: string,
  replacements: string[],
  recommended: string | null,
  otherwise: string,
): Decision {
  return {
    kind: 'gone',
    host,
    replacements,
    recommended,
    question: `Is ${host} gone for good?`,
    advice: `If it can be brought back, do that first. ${otherwise}`,
    flag: `--replace ${host}=NEW or --remove ${host}`,
    answered: draft.isGone(host),
  };
}

function askIfOff(draft: Draft, { cluster }: Recovery): void {
  const unseen = votersAmong(membersIn(cluster, 'unreachable')).map(labelOf);
  // A member that a run has forced or restored is a majority by itself.
  const mayServeAlone = mayHaveGoneOn(draft.assessment, cluster).some((name) => unseen.includes(name));
  if (unseen.length < cluster.votersNeeded && !mayServeAlone) return;
  const names = listOf(unseen);
  draft.ask({
    kind: 'confirm-off',
    hosts: unseen,
    question: `${agree(unseen, 'Is', 'Are')} ${names} powered off or isolated?`,
    advice: `${mayServeAlone ? 'An unfinished run may have started a new cluster there' : 'They are a majority of the old cluster'}. If they still run somewhere, two clusters would accept writes.`,
    flag: '--confirm-off',
    answered: draft.choices.confirmOff === true,
  });
  draft.risk(`${names} could form a second cluster if started together. Keep them off until they are cleaned up.`);
}

/** Catches choices that name the wrong hosts. */
export function checkGoneChoices(draft: Draft): void {
  const labels = new Set(draft.assessment.clusters.flatMap(({ members }) => members.map(labelOf)));
  const { gone } = draft.choices;
  const recorded = recordIn(draft.assessment)?.intent.hosts.map(({ name }) => name) ?? [];
  for (const host of draft.choices.retire) {
    if (
      labels.has(host) ||
      controlPlanesIn(draft.assessment).some((plane) => plane.host === host) ||
      recorded.includes(host)
    )
      continue;
    draft.refuse(
      `${host} is neither a member nor a control plane, so it cannot retire. The members are ${listOf([...labels])}.`,
    );
  }
  for (const [index, { host, replacement }] of gone.entries()) {
    const earlier = gone.slice(0, index);
    if (!labels.has(host) && !factsOf(draft.assessment, host) && !recorded.includes(host)) {
      draft.refuse(`"${host}" is neither a host nor a member. The members are ${listOf([...labels])}.`);
    }
    if (draft.choices.add.includes(host)) draft.refuse(`${host} is named twice. Give it one fate.`);
    if (replacement && draft.choices.add.includes(replacement))
      draft.refuse(`${replacement} is named twice. Give it one place.`);
    if (earlier.some((choice) => choice.host === host)) draft.refuse(`${host} is named twice. Give it one fate.`);
    if (replacement && earlier.some((choice) => choice.replacement === replacement)) {
      draft.refuse(`${replacement} cannot replace two hosts. Choose another for ${host}, or remove it.`);
    }
  }
}

/** Gone hosts that were taken off the member list already, by hand or by a run that did not finish. */
export function alreadyRemoved({ assessment, choices }: Draft, cluster: EtcdCluster): Recovery['gone'] {
  const listed = cluster.members.filter((member) => !isAbandoned(assessment, cluster, member)).map(labelOf);
  const configured = etcdsIn(assessment, cluster.key).flatMap(parseInitialCluster);
  const intent = openIntent(assessment);
  return choices.gone.flatMap(({ host: name, replacement: chosen }) => {
    const isAbandonedLearner = cluster.members.some((member) => labelOf(member) === name) && !listed.includes(name);
    if (listed.includes(name) || (isAbandonedLearner && chosen !== name)) return [];
    const replacement = chosen && !listed.includes(chosen) ? chosen : null;
    const host = assessment.inventory.hosts.find((candidate) => candidate.name === name);
    const addresses = [host?.accessAddress, host?.bindAddress, host?.address];
    const former = intent?.former.find((one) => one.cluster === cluster.key && one.host === name);
    const peer = configured.find(({ peerUrls }) => peerUrls.some((url) => addresses.includes(addressIn(url))));
    const isUnfinished = former ?? (leftOutOf(assessment, cluster).includes(name) || (intent && name === chosen));
    if (!isUnfinished && !(replacement && (peer ?? host?.roles.includes('etcd')))) return [];
    const member = unlistedMember(name, 'unreachable', peer ?? { peerUrls: former?.peerUrls ?? [] });
    return { member: host ? member : { ...member, name, host: null }, replacement };
  });
}
