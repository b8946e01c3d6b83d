import { verdictOf } from '../diagnosis/verdict';
import type { Assessment, EtcdCluster, Finding, MemberView } from '../model';
import { formatBytes, listOf } from '../words';
import { code, facts, group, list, paragraph, table, type Block, type Document, type Span } from './document';
import {
  byName,
  clock,
  CLUSTER_NAMES,
  dateTime,
  figure,
  HOST_STATES,
  MEMBER_STATES,
  noFindings,
  NONE,
  position,
  QUORUM_STATES,
  SEVERITIES,
  VERDICTS,
  votersText,
} from './wording';

export function diagnosisDocument(assessment: Assessment): Document {
  const { inventory, hosts, clusters, headline } = assessment;
  const observed = observedAt(assessment);
  const unseen = hosts.flatMap(({ name, unknown }) => unknown.map(({ what, why }) => [name, what, why]));
  const backups = hosts.flatMap(({ name, backups }) =>
    backups.map(({ path, modifiedAt, bytes, revision }) => {
      return [name, { code: path }, dateTime(modifiedAt), formatBytes(bytes), figure(revision)];
    }),
  );
  const certificates = hosts
    .flatMap(({ name, certificates }) => certificates.map((certificate) => ({ name, ...certificate })))
    .sort((a, b) => a.notAfter.localeCompare(b.notAfter))
    .map(({ name, path, notAfter }) => [name, { code: path }, dateTime(notAfter)]);
  return {
    kind: 'Diagnosis',
    title: inventory.name,
    status: VERDICTS[verdictOf(assessment)],
    lead: [
      paragraph(headline),
      ...facts({
        Observed: observed && dateTime(observed),
        Hosts: `${hosts.filter(({ failure, foreign }) => !failure || foreign).length} of ${hosts.length} answered`,
        Inventory: inventory.path && { code: inventory.path },
      }),
    ],
    sections: [
      { title: 'Findings', blocks: findingBlocks(assessment) },
      { title: 'Members', blocks: clusters.map(membersBlock) },
      { title: 'Hosts', blocks: hostBlocks(assessment) },
      { title: 'What could not be seen', blocks: table(['Host', 'What', 'Why'], unseen) },
      { title: 'Backups', blocks: table(['Host', 'File', 'Written', 'Size', 'Revision'], backups) },
      { title: 'Certificates', blocks: table(['Host', 'File', 'Expires'], certificates) },
    ],
  };
}

/** When the survey ended. */
export function observedAt({ hosts }: Assessment): string | undefined {
  return hosts
    .map((host) => host.observedAt)
    .sort()
    .at(-1);
}

export function findingBlocks(assessment: Assessment): Block[] {
  const { findings } = assessment;
  return findings.length ? findings.map(findingBlock) : [paragraph(noFindings(verdictOf(assessment)))];
}

function findingBlock(finding: Finding): Block {
  const severity = SEVERITIES[finding.severity];
  const symptoms = finding.symptoms.map((symptom) => group(`Symptom: ${symptom.summary}`, evidenceBlocks(symptom)));
  return group(
    [severity, ' ', finding.summary],
    [
      {
        type: 'paragraph',
        text: [{ code: finding.id }, finding.hosts.length ? ` · ${listOf(finding.hosts)}` : ''],
        quiet: true,
      },
      ...evidenceBlocks(finding),
      ...facts({ Repair: finding.repair }),
      ...code('sh', finding.commands),
      ...symptoms,
    ],
    severity.tone,
  );
}

function evidenceBlocks({ evidence }: Finding): Block[] {
  return list(
    evidence.map(({ host, text, observedAt }) => {
      const origin = [host, observedAt && clock(observedAt)].filter(Boolean).join(', ');
      return origin ? `${text} (${origin})` : text;
    }),
  );
}

export function quorumText(cluster: EtcdCluster): Span[] {
  return [QUORUM_STATES[cluster.quorum], cluster.voters > 0 ? ` ${votersText(cluster)}` : ''];
}

export function memberText({ state, isLeader, isLearner }: MemberView): Span[] {
  return [MEMBER_STATES[state], isLeader ? ' leader' : '', isLearner ? ' learner' : ''];
}

function membersBlock(cluster: EtcdCluster): Block {
  return group(CLUSTER_NAMES[cluster.key], [
    paragraph(...quorumText(cluster)),
    ...table(
      ['Member', 'Host', 'State', 'ID', 'Last log entry', 'Revision'],
      byName(cluster.members).map((member) => [
        member.name || NONE,
        member.host ?? NONE,
        memberText(member),
        { code: member.id },
        position(member.lastEntry),
        figure(member.revision),
      ]),
    ),
    ...list(cluster.brokenLinks.map(({ from, to }) => `${from} cannot reach ${to}.`)),
  ]);
}

export function hostBlocks({ inventory, hosts, states }: Assessment): Block[] {
  const leads = new Map(inventory.hosts.map((host) => [host.name, host]));
  const failures = new Map(hosts.map(({ name, failure }) => [name, failure]));
  const rows = states.map(({ name, state }) => {
    const failure = failures.get(name);
    const lead = leads.get(name);
    const condition = [HOST_STATES[state], failure ? ` ${failure.message}` : ''];
    return [name, lead?.address ?? NONE, lead?.roles.length ? lead.roles.join(', ') : NONE, condition];
  });
  return table(['Host', 'Address', 'Roles', 'State'], rows);
}
