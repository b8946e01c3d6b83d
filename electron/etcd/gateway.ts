import { addressIn, isLoopback, isWildcard, withAddress } from '../../shared/addresses';
import { RequorumError } from '../../shared/errors';
import { urlsOf, type Instance, type Membership, type MemberStatus } from '../../shared/model';
import { CURL, run, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';

/** A member that can answer does so in milliseconds. One that cannot never does. */
const QUERY_SECONDS = 2;
const CHANGE_SECONDS = 20;

/** The key that proofs write and delete again. */
const PROOF_KEY = Buffer.from('/requorum/proof').toString('base64');

/** Options for curl or etcdctl that present the member's own certificate, on its client or its peer port. */
export function tlsOptions({ settings }: Instance, prefix: '' | 'peer-' = ''): string[] {
  const files = { '--cacert': 'trusted-ca-file', '--cert': 'cert-file', '--key': 'key-file' };
  return Object.entries(files).flatMap(([option, setting]) => {
    const file = settings[prefix + setting];
    return file ? [option, file] : [];
  });
}

/** Where the member's own host reaches it. */
export function localClientUrl(instance: Instance): string {
  const urls = urlsOf(instance, 'listen-client-urls').map((url) =>
    isWildcard(addressIn(url)) ? withAddress(url, '127.0.0.1') : url,
  );
  return urls.find((url) => isLoopback(addressIn(url))) ?? urls[0] ?? 'http://127.0.0.1:2379';
}

export function etcdctl(member: Instance): Script {
  return sh`ETCDCTL_API=3 etcdctl --endpoints ${localClientUrl(member)} ${tlsOptions(member)}`;
}

export function request(instance: Instance, path: string, body: object, seconds = QUERY_SECONDS): Script {
  const url = `${localClientUrl(instance)}/v3/${path}`;
  return sh`${CURL} -m ${seconds} ${tlsOptions(instance)} -d ${JSON.stringify(body)} ${url}`;
}

const decimal = (id: string): string => BigInt(`0x${id}`).toString();
export const hexadecimal = (id = '0'): string => BigInt(id).toString(16);

/** The commands behind each change, which the plan shows. */
export const requests = {
  removeMember: (via: Instance, id: string): Script =>
    request(via, 'cluster/member/remove', { ID: decimal(id) }, CHANGE_SECONDS),
  addLearner: (via: Instance, peerURLs: string[]): Script =>
    request(via, 'cluster/member/add', { peerURLs, isLearner: true }, CHANGE_SECONDS),
  promote: (via: Instance, id: string | null): Script =>
    request(via, 'cluster/member/promote', { ID: id ? decimal(id) : 'LEARNER_ID' }, CHANGE_SECONDS),
  updateMember: (via: Instance, id: string, peerURLs: string[]): Script =>
    request(via, 'cluster/member/update', { ID: decimal(id), peerURLs }, CHANGE_SECONDS),
  moveLeader: (via: Instance, id: string | null): Script =>
    request(via, 'maintenance/transfer-leadership', { targetID: id ? decimal(id) : 'MEMBER_ID' }, CHANGE_SECONDS),
  status: (via: Instance, seconds?: number): Script => request(via, 'maintenance/status', {}, seconds),
  read: (via: Instance): Script => request(via, 'kv/range', { key: PROOF_KEY, count_only: true }),
  members: (via: Instance, seconds?: number): Script => request(via, 'cluster/member/list', {}, seconds),
  put: (via: Instance): Script => request(via, 'kv/put', { key: PROOF_KEY, value: PROOF_KEY }, 5),
  delete: (via: Instance): Script => request(via, 'kv/deleterange', { key: PROOF_KEY }, 5),
};

/** The gateway gives 64-bit numbers as decimal strings, and leaves out fields that are zero. */
export interface Reply {
  header: { cluster_id?: string; member_id?: string; revision?: string };
}

/** etcd's refusals come as JSON too. They become errors with etcd's own words. */
export function parseReply<T>(output: string): T & Reply {
  const reply = (output.startsWith('{') ? JSON.parse(output) : { message: output.trim() }) as T &
    Reply & { message?: string };
  if (reply.message !== undefined) throw new RequorumError('failed', reply.message || 'etcd gave no answer.');
  return reply;
}

export function parseMembership(output: string): Membership {
  type Listed = { ID: string; name?: string; peerURLs?: string[]; clientURLs?: string[]; isLearner?: boolean };
  const { header, members = [] } = parseReply<{ members?: Listed[] }>(output);
  return {
    clusterId: hexadecimal(header.cluster_id),
    memberId: hexadecimal(header.member_id),
    members: members.map(({ ID, name = '', peerURLs = [], clientURLs = [], isLearner = false }) => ({
      id: hexadecimal(ID),
      name,
      peerUrls: peerURLs,
      clientUrls: clientURLs,
      isLearner,
    })),
  };
}

/** etcd's JSON gateway, asked with curl on the member's own host. It answers without quorum, unlike etcdctl. */
export class Gateway {
  constructor(
    private readonly shell: Shell,
    private readonly instance: Instance,
    private readonly patienceSeconds = QUERY_SECONDS,
  ) {}

  async send<T>(script: Script): Promise<T & Reply> {
    return parseReply<T>(await run(this.shell, script));
  }

  async status(): Promise<MemberStatus & { version: string; isLearner: boolean }> {
    type Counters = Partial<Record<'leader' | 'raftIndex' | 'dbSize' | 'dbSizeInUse', string>>;
    const reply = await this.send<Counters & { version: string; errors?: string[]; isLearner?: boolean }>(
      requests.status(this.instance, this.patienceSeconds),
    );
    return {
      version: reply.version,
      isLearner: reply.isLearner ?? false,
      leaderId: reply.leader ? hexadecimal(reply.leader) : null,
      raftIndex: Number(reply.raftIndex ?? 0),
      revision: Number(reply.header.revision ?? 0),
      dbBytes: Number(reply.dbSize ?? 0),
      dbBytesInUse: Number(reply.dbSizeInUse ?? 0),
      errors: reply.errors ?? [],
    };
  }

  async membership(): Promise<Membership> {
    return parseMembership(await run(this.shell, requests.members(this.instance, this.patienceSeconds)));
  }

  /** A linearizable read, which only a member of a working quorum can answer. */
  async revision(): Promise<number> {
    return Number((await this.send(requests.read(this.instance))).header.revision);
  }
}
