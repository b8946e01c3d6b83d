import { RequorumError } from '../../shared/errors';
import { sh, type Script } from '../host';
import { Gateway, type ClientTls, type Entry } from './gateway';
import type { LabHost } from './host';
import { until } from './machine';

export type Members = [LabHost, ...LabHost[]];

/** How a client on a member's own host reaches it. */
export interface EtcdAccess {
  /** As paths. */
  tlsFiles(host: LabHost): ClientTls;
  /** Where it is not on the PATH. */
  etcdctl?: Script;
  port?: number;
  /** Begins each value that is written, to tell clusters apart. */
  label?: string;
}

/** One etcd cluster of a drill, however it is installed. */
export class DrillEtcd {
  /** Every write that it acknowledged. */
  readonly keys = new Map<string, string>();

  private constructor(
    /** Its members before anything broke. */
    readonly members: Members,
    readonly gateway: Gateway,
    private readonly access: EtcdAccess,
  ) {}

  /** The first member must have its certificates, but need not run yet. */
  static async open(members: Members, access: EtcdAccess): Promise<DrillEtcd> {
    const [first] = members;
    const { ca, cert, key } = access.tlsFiles(first);
    const tls = { ca: await first.read(ca), cert: await first.read(cert), key: await first.read(key) };
    return new DrillEtcd(members, new Gateway(tls, access.port), access);
  }

  /** The member at this place in the inventory, from 1. */
  readonly member = (place: number): LabHost => {
    const host = this.members[place - 1];
    if (!host) throw new RequorumError('input', `The drill has no member ${place}.`);
    return host;
  };

  /** Runs the host's own etcdctl against the host's own member. */
  etcdctl(host: LabHost, args: string[]): Promise<string> {
    const { ca, cert, key } = this.access.tlsFiles(host);
    const login = sh`--endpoints https://127.0.0.1:${this.gateway.port} --cacert ${ca} --cert ${cert} --key ${key}`;
    return host.run(sh`${this.access.etcdctl ?? 'etcdctl'} ${login} ${args}`);
  }

  /** Writes new keys, and waits until these members hold them. */
  async write(count: number, members = this.members): Promise<void> {
    const numbers = Array.from({ length: count }, (_, index) => this.keys.size + index);
    const entries = numbers.map((number): Entry => [`/drill/${number}`, `${this.access.label ?? ''}value ${number}`]);
    await this.gateway.put(members[0], entries);
    for (const [key, value] of entries) this.keys.set(key, value);
    await this.gateway.caughtUp(members);
  }

  /** Hands the leadership to a host, with no election to wait for. Needs every member running. */
  lead(to: LabHost): Promise<void> {
    return until(`${to.name} to lead`, async () => {
      const { header, leader } = await this.gateway.status(to);
      if (leader === header.member_id) return true;
      for (const host of this.members) {
        if ((await this.gateway.status(host)).header.member_id !== leader) continue;
        await this.gateway.call(host, 'maintenance/transfer-leadership', { targetID: header.member_id });
      }
      return false;
    });
  }

  /** Like `start`, only for a member that is the unit `etcd`. */
  async stop(host: LabHost): Promise<void> {
    await host.run(sh`systemctl stop etcd`);
  }

  /** Does not wait for the member to serve, which it cannot without a quorum. */
  async start(host: LabHost): Promise<void> {
    await host.run(sh`systemctl start --no-block etcd`);
  }
}
