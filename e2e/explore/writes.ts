import { setTimeout as sleep } from 'node:timers/promises';
import type { LabHost } from '../../electron/drill/host';
import { OTHER_DISK } from './faults/files';
import { readDisk, succeeds } from './shell';
import { isListening, keysOn } from './truth';
import { survivors, type World } from './world';

const PREFIX = '/explore/';
const PAUSE_MS = 250;

const valueOf = (key: string) => `value ${key.slice(PREFIX.length)}`;

interface Write {
  key: string;
  host: LabHost;
  sentAt: number;
  at: number;
  /** Why it may be missing in the end. */
  excuse?: 'on no surviving disk' | 'loss accepted';
}

/** A writer on every host that is or may become a member, and the record of what was acknowledged. */
export class Writes {
  readonly acknowledged: Write[] = [];
  private readonly writers: Promise<void>[];
  private sent = 0;
  private stopped = false;
  private lastFaultAt = 0;

  constructor(private readonly world: World) {
    this.writers = survivors(world).map((host) => this.writeTo(host));
  }

  private async writeTo(host: LabHost) {
    for (let done = false; !this.stopped && !this.world.gone.has(host); await sleep(PAUSE_MS)) {
      // A plain connection costs far less than one with TLS.
      if (!done && !(await isListening(host))) continue;
      const [key, sentAt] = [`${PREFIX}${String(this.sent++).padStart(6, '0')}.`, Date.now()];
      done = await succeeds(this.world.etcd.gateway.put(host, [[key, valueOf(key)]], 3000));
      if (done) this.acknowledged.push({ key, host, sentAt, at: Date.now() });
    }
  }

  async stop() {
    this.stopped = true;
    await Promise.all(this.writers);
  }

  between(from: number, to = Infinity) {
    return this.acknowledged.filter(({ sentAt, at }) => sentAt >= from && at <= to);
  }

  get lastAt() {
    return this.acknowledged.at(-1)?.at ?? 0;
  }

  /** A plain search of every log and database, also if it was moved, or is deleted but open. The log's 64 MB are mostly zeros. */
  private async keysOnDisks() {
    const places = [`${this.world.layout.dataDir}*`, OTHER_DISK, '/var/lib/requorum'].map((path) => `$ROOT${path}`);
    const search = `
      {
        find ${places.join(' ')} -type f '(' -name '*db' -o -name '*.wal' ')' || true
        [ -n "$ROOT" ] || for pid in $(pgrep -x etcd); do find /proc/$pid/fd -lname '*.wal (deleted)'; done
      } 2>/dev/null | xargs -r head -qc ${this.world.hasKubernetes ? 64 : 2}M |
        tr -d '\\0' | grep -aoE '${PREFIX}[0-9]{6}[.]' || true`;
    const found = await Promise.all(survivors(this.world).map((host) => readDisk(host, search)));
    return new Set(found.join('').split('\n'));
  }

  /** After a fault: what it took with it is not the product's to keep. */
  async excuseDestroyed() {
    this.lastFaultAt = Date.now();
    const before = this.acknowledged.filter(({ excuse }) => excuse !== 'loss accepted');
    const held = await this.keysOnDisks();
    for (const write of before) write.excuse = held.has(write.key) ? undefined : 'on no surviving disk';
  }

  /** After a run whose loss was stated and accepted. What the kept host took stays owed. */
  async excuseAccepted(serving: LabHost | undefined, kept: string | undefined) {
    const before = this.acknowledged.filter(({ host, sentAt }) => host.name !== kept || sentAt < this.lastFaultAt);
    const held = serving && (await keysOn(this.world, serving, PREFIX).catch(() => undefined));
    for (const write of before) if (!held?.has(write.key)) write.excuse ??= 'loss accepted';
  }

  /** The acknowledged writes that any of these members lacks. The drill's first keys are in every backup. */
  async missingOn(hosts: LabHost[]) {
    const before = [...this.acknowledged];
    const missing = new Set<Pick<Write, 'key' | 'excuse'>>();
    const first = [...this.world.etcd.keys].map(([key, value]) => ({ key, value }));
    for (const host of hosts) {
      const [held, heldFirst] = [await keysOn(this.world, host, PREFIX), await keysOn(this.world, host, '/drill/')];
      for (const write of before) if (held.get(write.key) !== valueOf(write.key)) missing.add(write);
      for (const write of first) if (heldFirst.get(write.key) !== write.value) missing.add(write);
    }
    return [...missing];
  }
}
