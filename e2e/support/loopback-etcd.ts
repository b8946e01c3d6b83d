// Plain etcd processes on loopback, for tests that are about etcd's files and need no host.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { until } from '../../electron/drill/machine';

const base64 = (text: string | Buffer) => Buffer.from(text).toString('base64');

export class LoopbackMember {
  process: ChildProcess | null = null;
  log = '';
  readonly name;
  readonly peerUrl;
  readonly clientUrl;
  readonly paths;

  constructor(
    private readonly cluster: LoopbackCluster,
    number: number,
  ) {
    this.name = `m${number}`;
    this.peerUrl = `http://127.0.0.1:${12_380 + number * 10}`;
    this.clientUrl = `http://127.0.0.1:${12_379 + number * 10}`;
    const dataDir = `${cluster.folder}/${this.name}`;
    this.paths = { dataDir, walDir: cluster.ownWalDir ? `${dataDir}-wal` : `${dataDir}/member/wal` };
  }

  start(...flags: string[]) {
    const { name, peerUrl, clientUrl, paths, cluster } = this;
    this.process = spawn(`${cluster.bin}/etcd`, [
      ...[`--name=${name}`, `--data-dir=${paths.dataDir}`, ...(cluster.ownWalDir ? [`--wal-dir=${paths.walDir}`] : [])],
      ...[`--listen-peer-urls=${peerUrl}`, `--initial-advertise-peer-urls=${peerUrl}`],
      ...[`--listen-client-urls=${clientUrl}`, `--advertise-client-urls=${clientUrl}`],
      `--initial-cluster=${cluster.members.map((member) => `${member.name}=${member.peerUrl}`).join(',')}`,
      ...['--strict-reconfig-check=false', '--heartbeat-interval=100', '--election-timeout=1000'],
      ...cluster.flags,
      ...flags,
    ]);
    this.process.stderr!.on('data', (chunk) => (this.log += chunk));
  }

  async kill(signal: NodeJS.Signals = 'SIGKILL') {
    if (this.process?.kill(signal)) await once(this.process, 'exit');
    this.process = null;
  }

  async call(path: string, body: object = {}, timeoutMs = 10_000) {
    const request = { method: 'POST', body: JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) };
    const response = await fetch(`${this.clientUrl}/v3/${path}`, request);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  put(key: string, value: string | Buffer = 'value') {
    return this.call('kv/put', { key: base64(key), value: base64(value) });
  }

  async keys(timeoutMs?: number): Promise<string[]> {
    const { kvs = [] } = await this.call('kv/range', { key: 'AA==', range_end: 'AA==', keys_only: true }, timeoutMs);
    return kvs.map(({ key }: { key: string }) => Buffer.from(key, 'base64').toString());
  }

  async serves() {
    const hopeless = () => this.process?.exitCode !== null;
    await until(`${this.name} to serve`, async () => !!(await this.keys(1000)), { hopeless }).catch((error) => {
      throw new Error(`${error.message}\n${this.log.slice(-3000)}`);
    });
  }
}

export class LoopbackCluster {
  readonly folder = mkdtempSync(`${tmpdir()}/etcd-`);
  readonly members: LoopbackMember[] = [];
  flags: string[] = [];
  ownWalDir = false;

  constructor(readonly bin: string) {}

  add() {
    this.members.push(new LoopbackMember(this, this.members.length + 1));
    return this.members.at(-1)!;
  }

  /** Returns the leader first. */
  async start(count: number) {
    const members = Array.from({ length: count }, () => this.add());
    for (const member of members) member.start();
    for (const member of members) await member.serves();
    const statuses = await Promise.all(members.map((member) => member.call('maintenance/status')));
    const leader = members[statuses.findIndex(({ leader, header }) => leader === header.member_id)]!;
    return [leader, ...members.filter((member) => member !== leader)];
  }

  async down() {
    await Promise.all(this.members.map((member) => member.kill()));
    rmSync(this.folder, { recursive: true });
  }
}
