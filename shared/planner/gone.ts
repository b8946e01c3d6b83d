import { factsOf, instanceOn, labelOf, membersIn, votersAmong } from '../queries/etcd';
import type { MemberView } from '../model/assessment';
import type { Choices } from '../model/choices';
import { agree, listOf } from '../words';
import { alarmsIn } from './alarms';
import type { Case } from './cases';
import type { Draft } from './draft';
import { firstFree, possibleReplacements, whyNotReplacement } from './replacements';

export function goneChoice({ choices }: Draft, member: MemberView): Choices['gone'][number] | undefined {
  return choices.gone.find(({ host }) => host === labelOf(member));
}

/** Unreachable is not dead: only the operator declares a host gone, and not against its peers' word. */
export function askAboutGone(draft: Draft, found: Case): void {
  for (const { member, replacement } of found.gone) {
    const reason = whyNotGone(member) ?? (replacement && whyNotReplacement(draft, found, replacement, member));
    if (reason) draft.refuse(reason);
  }
  const open = [...found.untouched, ...found.gone.map(({ member }) => member)];
  for (const member of found.cluster.members.filter((member) => open.includes(member))) {
    if (!['alive-to-peers', 'unknown'].includes(member.state) || goneChoice(draft, member))
      askAbout(draft, found, member);
  }
  if (found.course !== 'mend') askIfOff(draft, found);
}

function whyNotGone(member: MemberView): string | null {
  const name = labelOf(member);
  switch (member.state) {
    case 'alive-to-peers':
      return `${name} is not gone: SSH does not reach it, but it still answers its peers. Fix SSH, or power it off, then look again.`;
    case 'serving':
    case 'running':
      return `${name} is not gone: its etcd is running. Leave it out of your choices.`;
    case 'stopped':
      return `${name} is not gone: it answers and its data is intact. Leave it out of your choices, and it will be started.`;
    default:
      return null;
  }
}

function askAbout(draft: Draft, found: Case, member: MemberView): void {
  const host = labelOf(member);
  const replacements = possibleReplacements(draft, found, member);
  const recommended = firstFree(draft, host, replacements);
  const reinstalled = recommended === host && !instanceOn(draft.assessment, found.cluster.key, host);
  const otherwise = recommended
    ? `${recommended} answers and holds no etcd data, so it can take its place.`
    : 'No spare host answers. Add one, or remove the member and run with fewer.';
  draft.ask({
    kind: 'gone',
    host,
    replacements,
    recommended,
    question: reinstalled ? `Was ${host} reinstalled?` : `Is ${host} gone for good?`,
    advice: reinstalled
      ? `${host} answers but has no etcd, so it can join again as a new member.`
      : `If it can be brought back, do that first. ${otherwise}`,
    flag: `--replace ${host}=NEW or --remove ${host}`,
    answered: goneChoice(draft, member) !== undefined,
    // Starting members or lifting an alarm needs no decision about the others, but etcd adds no member while one is missing.
    optional:
      found.course === 'mend' &&
      membersIn(found.cluster, 'stopped').length + alarmsIn(draft, found).length > 0 &&
      found.emptied.length + found.gone.length === 0,
  });
}

function askIfOff(draft: Draft, { cluster }: Case): void {
  const unseen = votersAmong(membersIn(cluster, 'unreachable')).map(labelOf);
  if (unseen.length < cluster.votersNeeded) return;
  const names = listOf(unseen);
  draft.ask({
    kind: 'confirm-off',
    hosts: unseen,
    question: `${agree(unseen, 'Is', 'Are')} ${names} powered off or isolated?`,
    advice: 'They are a majority of the old cluster. If they still run somewhere, two clusters would accept writes.',
    flag: '--confirm-off',
    answered: draft.choices.confirmOff === true,
  });
  draft.risk(`${names} could form a second cluster if started together. Keep them off until they are cleaned up.`);
}

/** Catches choices that name the wrong hosts. */
export function checkGoneChoices(draft: Draft): void {
  const labels = new Set(draft.assessment.clusters.flatMap((cluster) => cluster.members.map(labelOf)));
  const { gone } = draft.choices;
  for (const [index, { host, replacement }] of gone.entries()) {
    const earlier = gone.slice(0, index);
    if (!labels.has(host) && !factsOf(draft.assessment, host)) {
      draft.refuse(`"${host}" is neither a host nor a member. The members are ${listOf([...labels])}.`);
    }
    if (earlier.some((choice) => choice.host === host)) draft.refuse(`${host} is named twice. Give it one fate.`);
    if (replacement && earlier.some((choice) => choice.replacement === replacement)) {
      draft.refuse(`${replacement} cannot replace two hosts. Choose another for ${host}, or remove it.`);
    }
  }
}
