import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { RequorumError } from '../../shared/errors';
import type { LabHost } from './host';
import { until } from './machine';

export type Entry = [key: string, value: string];

export interface ClientTls {
  ca: string;
  cert: string;
  key: string;
}

interface MemberStatus {
  header: { member_id: string };
  leader?: string;
}

/** etcd's default limit on the operations in one transaction. */
export const MAX_BATCH = 128;

const base64 = (value: string): string => Buffer.from(value).toString('base64');

/** A client of etcd's JSON gateway, which costs far less than starting etcdctl. The lab must be linked. */
export class Gateway {
  private readonly agent: Agent;

  constructor(
    pem: ClientTls,
    readonly port = 2379,
  ) {
    this.agent = new Agent({ ...pem, keepAlive: true });
  }

  async call<Reply>(host: LabHost, path: string, body: object = {}, timeoutMs = 30_000): Promise<Reply> {
    if (!host.lab.isLinked) throw new Error(`The lab of ${host.name} is not linked, so its address is not dialled.`);
    const options = { method: 'POST', agent: this.agent, signal: AbortSignal.timeout(timeoutMs) };
    const sent = request(`https://${host.address}:${this.port}/v3/${path}`, options).end(JSON.stringify(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const reply = await text(response);
    if (response.statusCode !== 200) throw new RequorumError('failed', `etcd on ${host.name} answered: ${reply}`);
    return JSON.parse(reply) as Reply;
  }

  status(host: LabHost): Promise<MemberStatus> {
    return this.call(host, 'maintenance/status');
  }

  async put(host: LabHost, entries: Entry[], timeoutMs?: number): Promise<void> {
    for (let start = 0; start < entries.length; start += MAX_BATCH) {
      const batch = entries.slice(start, start + MAX_BATCH);
      const success = batch.map(([key, value]) => ({ requestPut: { key: base64(key), value: base64(value) } }));
      await this.call(host, 'kv/txn', { success }, timeoutMs);
    }
  }

  /** Waits for a linearizable read on each host, which shows that it has applied every write so far. */
  async caughtUp(hosts: LabHost[]): Promise<void> {
    const read = (host: LabHost): Promise<unknown> => this.call(host, 'kv/range', { key: base64('health') }, 10_000);
    await Promise.all(hosts.map((host) => until(`etcd on ${host.name}`, () => read(host))));
  }
}
