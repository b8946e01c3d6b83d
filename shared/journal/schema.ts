// The stored format. It repeats the model on purpose: a change to either stops the build. See docs/journal.md.
import * as z from 'zod';
import { choicesSchema, connectOptionsSchema, intentSchema, recordSchema, type Finding } from '../model';
import type { JournalEvent } from './events';

type Fields = Record<string, z.ZodType>;
type Tagged<Tag extends string, Cases extends Record<string, Fields>, Common extends Fields> = {
  [Name in keyof Cases & string]: z.infer<z.ZodObject<Record<Tag, z.ZodLiteral<Name>> & Cases[Name] & Common>>;
}[keyof Cases & string];

function tagged<Tag extends string, Cases extends Record<string, Fields>, Common extends Fields = Record<never, never>>(
  tag: Tag,
  cases: Cases,
  common?: Common,
): z.ZodType<Tagged<Tag, Cases, Common>> {
  const all = Object.entries(cases).map(([name, fields]) => z.object({ [tag]: z.literal(name), ...common, ...fields }));
  return z.discriminatedUnion(tag, all as [z.ZodObject]) as never;
}

/** A function, so that a command that reads no journal does not pay for building it. */
// prettier-ignore
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- What is inferred is what is compared.
export function eventSchema() {
  const { object, enum: oneOf, optional, nullable } = z;
  const listOf = <Shape extends Fields>(fields: Shape): z.ZodArray<z.ZodObject<Shape>> => object(fields).array();
  const [text, number, flag] = [z.string(), z.number(), z.boolean()];
  const [texts, textOrNull, numberOrNull] = [text.array(), nullable(text), nullable(number)];
  // JSON writes NaN as null. A figure that a host garbled must not make its run unreadable.
  const figure = numberOrNull as unknown as z.ZodNumber;
  const [host, path, name, url, step, memberId, address] = [text, text, text, text, text, text, text];
  const [hosts, paths, names, addresses, peerUrls] = [texts, texts, texts, texts, texts];

  const problem = object({ kind: oneOf(['input', 'refused', 'failed']), message: text, advice: textOrNull });
  const place = object({ host: textOrNull, path });
  const followUp = object({ host: textOrNull, text, command: textOrNull, urgent: flag });

  const source = object({ file: text, line: number });
  const hostValue = oneOf(['address', 'port', 'user', 'memberName', 'bindAddress', 'accessAddress']);
  const inventory = object({ path: textOrNull, name,
    hosts: listOf({ name, address, port: numberOrNull, user: textOrNull, memberName: textOrNull, markedBroken: flag,
      roles: oneOf(['etcd', 'control-plane', 'worker', 'bastion']).array(), isGiven: optional(flag),
      bindAddress: textOrNull, accessAddress: textOrNull, unresolved: z.partialRecord(hostValue, text),
      sources: z.partialRecord(oneOf(['name', ...hostValue.options]), source) }),
    certificateNames: listOf({ variable: text, value: text, source: nullable(source) }) });

  const cluster = oneOf(['main', 'events']);
  const alarm = oneOf(['NOSPACE', 'CORRUPT']);
  const lastEntry = nullable(object({ term: number, index: number }));
  const revision = numberOrNull;
  const listed = { id: text, name, peerUrls, clientUrls: texts, isLearner: flag };
  const install = tagged('supervisor', {
    'systemd': { unit: text, unitFile: path, binary: path },
    'static-pod': { image: text },
  }, { distribution: text, configFile: path });
  const installed = { cluster, install, settings: z.record(text, text) };
  const disk = object({ state: oneOf(['empty', 'intact', 'damaged', 'unread']), damage: textOrNull, lastEntry, revision,
    unappliedWrites: optional(figure), committedIndex: optional(figure), isLogDamaged: optional(flag),
    modifiedAt: textOrNull, usedBytes: figure, freeBytes: figure, alarms: optional(alarm.array()),
    unmounted: optional(path), begunAt: optional(text), deleted: optional(object({ files: paths, revision })),
    fileSystems: optional(listOf({ mount: path, freeBytes: figure, freeInodes: numberOrNull, isReadOnly: optional(flag),
      largest: listOf({ path, bytes: figure }) })) });
  const etcd = listOf({ ...installed, disk, version: textOrNull, process: oneOf(['running', 'stopped', 'crashing', 'hung']),
    isSwapped: optional(flag), setAsideIn: optional(path), missingFiles: optional(paths),
    held: flag, forceFlagIn: paths, quorumProved: flag, authEnabled: optional(flag), log: texts,
    certificateFiles: optional(names), missingTools: optional(names),
    status: nullable(object({ leaderId: textOrNull, raftIndex: figure, revision: figure, dbBytes: figure,
      dbBytesInUse: figure, errors: texts })),
    membership: nullable(object({ clusterId: text, memberId, members: listOf(listed) })),
    peers: listOf({ url, answer: oneOf(['answers', 'tls-error', 'refused', 'silent']), connectMs: numberOrNull }),
    copy: optional(object({ revision: figure, hash: textOrNull, isBehind: flag })),
    syncs: optional(object({ count: figure, over128Ms: figure, overOneSecond: figure, leaderChanges: figure })) });

  const components = oneOf(['kube-apiserver', 'kube-controller-manager', 'kube-scheduler']).array();
  const holders = listOf({ path, lines: texts });
  const field = object({ value: z.union([text, figure, flag, texts]), written: textOrNull, isForeign: optional(flag) });
  const configuration = nullable(object({ certSans: names, fields: z.tuple([path, field]).array() }));
  const controlPlane = object({ url, version: textOrNull, certificatesDir: path, servedNames: names, configuration,
    running: components, held: flag, complaint: textOrNull, lacksAdmin: optional(flag), etcdClientFiles: paths,
    endpoint: nullable(object({ address, port: text, resolvesTo: addresses, answers: nullable(flag) })),
    keys: optional(object({ serviceAccount: textOrNull,
      encryption: nullable(object({ path: textOrNull, digests: texts })) })),
    stored: nullable(object({ holders, configuration, anonymousAccess: flag,
      nodes: listOf({ name, address, isControlPlane: flag }) })) });

  const machine = object({ hostname: text, addresses, boot: optional(text), installation: optional(text) });
  const facts = listOf({ name, observedAt: text, etcd, unknown: listOf({ what: text, why: text }),
    record: optional(recordSchema), aliasOf: optional(host), foreign: optional(object({ evidence: texts, machine: nullable(machine) })),
    failure: nullable(object({ message: text, advice: text,
      cause: oneOf(['no-answer', 'no-route', 'refused', 'name-unknown', 'bastion', 'host-key-unknown',
        'host-key-changed', 'login-denied', 'sudo-denied', 'connection-lost', 'ssh-settings', 'same-machine',
        'other-machine', 'other-cluster']) })),
    system: nullable(machine.extend({ architecture: text, clockOffsetMs: figure, tools: names, freeBytes: figure,
      unsupportedLayout: textOrNull, lostSettings: optional(path), leftovers: object({ dataDirs: paths, cas: texts }),
      manifests: optional(listOf({ path, pod: text, checksum: text })) })),
    kubernetes: nullable(object({ isControlPlane: flag, apiServerReady: nullable(flag), nodeName: textOrNull,
      kubeletRuns: flag, holders, joinFiles: listOf({ path, discoveryFile: textOrNull }), usableDiscoveryFiles: paths,
      controlPlane: nullable(controlPlane) })),
    nodeSoftware: optional(object({ kubeadm: textOrNull, hostsLine: nullable(object({ number, text })),
      missing: oneOf(['a running container runtime', 'the kubelet', 'kubeadm']).array() })),
    certificates: listOf({ path, subject: text, issuer: text, notBefore: text, notAfter: text, names, isCa: flag,
      fingerprint: text, keyDigest: optional(text), keyFile: optional(path), signedBy: optional(text) }),
    backups: listOf({ path, bytes: figure, modifiedAt: text, revision, keyCount: numberOrNull,
      members: optional(listOf({ id: text, peerUrls })) }) });

  const clusters = listOf({ key: cluster, id: textOrNull, quorum: oneOf(['held', 'lost', 'unknown']),
    voters: number, votersUp: number, votersNeeded: number, brokenLinks: listOf({ from: host, to: host }),
    members: listOf({ ...listed, host: textOrNull, isLeader: flag, lag: numberOrNull, lastEntry, revision,
      state: oneOf(['serving', 'running', 'alive-to-peers', 'stopped', 'wiped', 'damaged', 'stray', 'unreachable',
        'unknown']) }) });
  // Any id is read, since a run outlives the rules that it was diagnosed by.
  const finding = object({ id: text as z.ZodType as z.ZodType<Finding['id']>, cluster: nullable(cluster), hosts,
    severity: oneOf(['critical', 'problem', 'warning']), summary: text, repair: text, commands: texts,
    evidence: listOf({ host: textOrNull, text, observedAt: textOrNull }),
    get symptoms() { return z.array(finding); } });
  const file = object({ place, isGzipped: flag, storedBytes: figure, bytes: figure, sha256: text, hasChecksum: flag });
  const assessment = object({ inventory, hosts: facts, clusters, findings: finding.array(), headline: text,
    states: listOf({ name, state: oneOf(['healthy', 'broken', 'unreachable', 'spare', 'foreign', 'unknown']) }),
    snapshot: optional(z.union([object({ problem }),
      object({ file, modifiedAt: text, revision: figure, keyCount: numberOrNull, members: listOf(listed) })])) });

  const member = object({ host, ...installed });
  const [via, members] = [member, member.array()];
  const signer = object({ host, certFile: path, keyFile: path });
  const api = object({ host, url, certificatesDir: path, kubeconfig: place, context: textOrNull });
  const moved = listOf({ from: addresses, to: nullable(object({ name, address })), beside: optional(addresses) });
  const moves = object({ endpoint: nullable(object({ from: addresses, to: text })), etcd: moved, apiServers: moved });
  const action = tagged('kind', {
    'check': {}, 'snapshot': { member }, 'rescue': { member, files: paths }, 'remove-force-flag': { member, paths },
    'open-record': { hosts, needed: hosts, intent: intentSchema }, 'close-record': { hosts, intent: intentSchema },
    'put-back-data': { member, from: path }, 'stop': { member }, 'start': { member, data: oneOf(['own', 'new']) }, 'restart': { member },
    'await-serving': { member }, 'rank': { member, lastEntry, notFresher: members },
    'force-copy': { member, clusterId: text, memberId, isBehind: flag }, 'fetch-snapshot': { member, file },
    'stage-restore': { member, source: tagged('kind', { file: { file }, database: {}, empty: {} }) },
    'swap': { member }, 'set-aside-data': { member }, 'remove-member': { via, memberId },
    'add-learner': { via, member }, 'catch-up': { member }, 'promote': { via, member },
    'hand-over': { member, heirId: memberId }, 'move-member': { via, memberId, from: peerUrls, to: peerUrls },
    'compact': { via }, 'defragment': { members }, 'disarm': { via, alarm, members },
    'configure': { member, changes: z.record(text, textOrNull) }, 'install-service': { donor: member, member },
    'copy-files': { from: host, to: host, paths }, 'set-aside-files': { host, paths },
    'retire': { host, via, oldClusterId: textOrNull },
    'prove-write': { member, restoresService: flag }, 'prove-cluster': { members, voters: number },

    'issue-certificates': { host, names, requests: listOf({ certFile: path, keyFile: path, commonName: text, signer }) },
    'renew-certificates': { host, restartsKubelet: flag,
      renewals: listOf({ path, ca: path, signer, addNames: names, days: figure }) },
    'copy-certificates': { host, copies: listOf({ path, from: text }) },
    'check-served': { host, listeners: listOf({ url, path }) },

    'stop-control-plane': { host }, 'start-control-plane': { api, kubelet: flag },
    'restart-control-plane': { api, components }, 'retire-control-plane': { api, host, addresses, returned: flag },
    'restart-kubelet': { host, proxy: flag }, 'catch-up-node': { host, moves },
    'readdress-files': { host, moves }, 'readdress-config-maps': { api, moves },
    'find-addresses': { host, addresses }, 'find-stored-addresses': { api, addresses },
    'set-file-sans': { host, names }, 'set-stored-sans': { api, names },
    'delete-node': { api, name, addresses }, 'write-discovery': { api, host, path, validate: paths },
    'join-control-plane': { api,
      joiner: object({ host, nodeName: name, address, runsWorkloads: flag, etcd: nullable(object({ member, via })) }) },
    'export-inventory': { gone: choicesSchema.shape.gone, added: optional(listOf({ host, like: host })), variables: z.record(text, texts) },
    'prove-kubernetes': { servers: api.array() }, 'await-nodes': { api, nodes: names },
  });
  const guards = tagged('kind', {
    'quorum-after': { via, change: object({ kind: oneOf(['remove', 'promote', 'pause']), peerUrls }) },
    'peers-silent': { witnesses: members, peerUrls }, 'clocks-agree': { hosts }, 'log-unchanged': { member, lastEntry },
  }, { text }).array();

  const sources = listOf({ kind: oneOf(['survivor', 'backup']), place, lastEntry, revision, keyCount: numberOrNull,
    modifiedAt: textOrNull, chosen: flag });
  const decisions = tagged('kind', {
    'gone': { host, replacements: hosts, recommended: textOrNull }, 'confirm-off': { hosts },
    'keep': { candidates: listOf({ host, detail: text }), recommended: textOrNull }, 'snapshot': { backups: sources },
    'accept-data-loss': {}, 'endpoint': { recommended: text }, 'cert-sans': { recommended: names },
  }, { question: text, advice: text, flag: text, answered: flag, optional: optional(flag) }).array();
  const plan = object({ id: text, strategy: oneOf(['none', 'repair', 'rebuild', 'restore']), title: text, decisions,
    refusals: texts, risks: texts, losesData: flag, incomplete: optional(flag), sources, asideFolder: path,
    followUps: followUp.array(),
    steps: listOf({ id: step, host: textOrNull, title: text, why: text, after: texts, guards, action, changes: flag,
      optional: flag, skip: textOrNull, followUp: nullable(followUp), undo: text, commands: texts,
      diffs: listOf({ path, lines: texts }) }),
    after: listOf({ cluster,
      members: listOf({ name, host: textOrNull, fate: oneOf(['kept', 'restarted', 'source', 'rejoined', 'added']) }) }) });

  const without = object({ gone: hosts, confirmOff: optional(flag), acceptDataLoss: optional(flag) });
  const nextMoves = optional(listOf({ kind: oneOf(['resume', 'plan', 'undo']), text, command: text, ...without.partial().shape }));
  return tagged('type', {
    'run-created': { version: z.int().min(1), run: text, operator: text, connect: connectOptionsSchema, assessment,
      choices: choicesSchema, plan },
    'pass-started': { kind: oneOf(['recover', 'resume', 'undo']), without: optional(without) },
    'step-started': { step }, 'step-changing': { step }, 'waiting': { step, what: text, progress: numberOrNull },
    'log': { step, host: textOrNull, kind: oneOf(['command', 'output', 'info']), text },
    'step-ended': { step, result: oneOf(['done', 'unchanged', 'skipped', 'failed']), reason: textOrNull, advice: textOrNull },
    'backup': { step, host, path, what: text }, 'follow-up': { step, followUp }, 'service-restored': {},
    'revision': { host, cluster, of: oneOf(['stopped', 'kept']), revision }, 'observed': { clusters, watched: optional(flag) },
    'paused': { step, why: oneOf(['next', 'failed']), moves: nextMoves }, 'continued': {}, 'note': { text },
    'pass-ended': { outcome: oneOf(['healthy', 'recovered', 'partial', 'refused', 'failed']), problem: nullable(problem),
      moves: nextMoves },
  }, { at: text });
}

type Stored = z.infer<ReturnType<typeof eventSchema>>;
/** Assignment overlooks an optional field that only one side has, so both are also compared with every field required. */
type Whole<T> = T extends object ? { [Key in keyof T]-?: Whole<T[Key]> } : T;
type Fits<One extends Other, Other> = One;
export type SchemaFitsModel = [Fits<Stored, JournalEvent>, Fits<Whole<Stored>, Whole<JournalEvent>>];
export type ModelFitsSchema = [Fits<JournalEvent, Stored>, Fits<Whole<JournalEvent>, Whole<Stored>>];
