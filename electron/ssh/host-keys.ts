import type { LimitFunction } from 'p-limit';
import { quote } from 'shlex';
import { memo } from '../../shared/memo';
import type { HostKey } from '../../shared/model';
import { countOf } from '../../shared/words';
import { deferred, type Deferred } from './deferred';
import { unreachable } from './failures';
import { appendKnownHosts, fingerprint, keyType, KnownHosts, knownHostsLine, type KnownKey } from './known-hosts';
import type { Prompts } from './prompts';
import type { Route } from './types';

const BATCH_TICK_MS = 100;
/** A batch waits for the hosts that are still connecting, but no longer than this after its latest key. */
const BATCH_PATIENCE_TICKS = 40;

/** The handshake met a key that is not on record. */
export class UnknownKey extends Error {
  constructor(readonly key: string) {
    super('The host key is not known');
  }
}

interface Candidate {
  route: Route;
  key: string;
}

function recordName({ hostKeyAlias, hostname, port }: Route): string {
  return (hostKeyAlias ?? (port === 22 ? hostname : `[${hostname}]:${port}`)).toLowerCase();
}

function isPlain({ marker }: KnownKey): boolean {
  return marker === '';
}

function describe({ route, key }: Candidate): HostKey {
  return { host: route.name, address: recordName(route), type: keyType(key), fingerprint: fingerprint(key) };
}

/** Decides which host keys to believe. */
export class HostKeyChecker {
  private readonly files = new KnownHosts();
  /** Accepted keys that no file holds, because it is read-only or the null device. */
  private readonly unsaved = new Map<string, KnownKey>();
  private batch: { candidates: Candidate[]; quietTicks: number; answer: Deferred<boolean> } | null = null;

  constructor(
    private readonly prompts: Prompts,
    private readonly handshakes: LimitFunction,
    private readonly acceptNew: boolean,
  ) {}

  /** Revocations, CAs and the keys that this host may show. */
  known(route: Route): KnownKey[] {
    const recorded = this.recorded(route);
    if (route.port === 22 || route.hostKeyAlias) return recorded;
    // As in ssh, the bare name serves on any port, until that port has a key of its own.
    const bare = this.files.lookup(route.knownHostsFiles, route.hostname.toLowerCase());
    return [...recorded, ...bare.filter((entry) => !isPlain(entry) || !recorded.some(isPlain))];
  }

  /** Throws unless the key is on record for this host, or is new and the operator has said to accept such keys. */
  verify(route: Route, key: string): void {
    const known = this.known(route);
    const shown = `${keyType(key)} ${fingerprint(key)}`;
    const revoked = known.find((entry) => entry.marker === '@revoked' && entry.key === key);
    if (revoked) {
      const message = `The host key of ${route.name} (${shown}) is revoked in ${revoked.file}, line ${revoked.line}.`;
      throw unreachable(route.name, 'host-key-changed', message, 'Give the host a new key at its console.');
    }
    if (known.some((entry) => isPlain(entry) && entry.key === key)) return;
    // Known types are asked for first, so a key of another type is a change too.
    const old = this.recorded(route).find(isPlain);
    if (!old && this.acceptNew) return this.record([{ route, key }]);
    if (!old) throw new UnknownKey(key);
    const record = old.line > 0 ? `${old.file}, line ${old.line}` : 'the one accepted earlier';
    const forget = old.line > 0 ? `run: ssh-keygen -R ${quote(recordName(route))} -f ${quote(old.file)}` : 'start over';
    throw unreachable(
      route.name,
      'host-key-changed',
      `The host key of ${route.name} has changed: it is now ${shown}, which differs from ${record}.`,
      `Someone may be intercepting the connection. If ${route.name} was reinstalled, compare that fingerprint at its console, and before you try again, ${forget}`,
    );
  }

  /** Records a new key once the operator has confirmed it, or throws. */
  async confirm(route: Route, key: string): Promise<void> {
    const topic = `host key ${recordName(route)} ${key}`;
    if (!this.prompts.hasDeclined(topic) && (await this.joinBatch({ route, key }))) return;
    this.prompts.decline(topic);
    throw unreachable(
      route.name,
      'host-key-unknown',
      `The host key of ${route.name} is not known: ${keyType(key)} ${fingerprint(key)}.`,
      'Compare that fingerprint with the host, then confirm it when asked, or pass --accept-new-host-keys.',
    );
  }

  private recorded(route: Route): KnownKey[] {
    const unsaved = this.unsaved.get(recordName(route));
    return [...this.files.lookup(route.knownHostsFiles, recordName(route)), ...(unsaved ? [unsaved] : [])];
  }

  private joinBatch(candidate: Candidate): Promise<boolean> {
    if (!this.batch) {
      const batch = (this.batch = { candidates: [], quietTicks: 0, answer: deferred<boolean>() });
      const timer = setInterval(() => {
        if (++batch.quietTicks < (this.handshakes.activeCount === 0 ? 2 : BATCH_PATIENCE_TICKS)) return;
        clearInterval(timer);
        this.batch = null;
        this.ask(batch.candidates).then(batch.answer.resolve, batch.answer.reject);
      }, BATCH_TICK_MS);
    }
    this.batch.quietTicks = 0;
    this.batch.candidates.push(candidate);
    return this.batch.answer.promise;
  }

  private async ask(candidates: Candidate[]): Promise<boolean> {
    const keys = candidates.map(describe).sort((a, b) => a.host.localeCompare(b.host, 'en', { numeric: true }));
    const answer = await this.prompts.question(JSON.stringify(keys), {
      kind: 'host-keys',
      title: `Trust ${countOf(keys.length, 'new host')}?`,
      detail: 'Compare each fingerprint with one from a source that you trust. Accepted keys are added to known_hosts.',
      keys,
    });
    if (answer === 'yes') this.record(candidates);
    return answer === 'yes';
  }

  private record(candidates: Candidate[]): void {
    const lines = new Map<string, Map<string, string>>();
    // Two names for one address may have raced here: the first key stands.
    const fresh = candidates.filter(({ route }) => !this.recorded(route).some(isPlain));
    for (const { route, key } of fresh) {
      const ofFile = memo(lines, route.knownHostsFiles[0] ?? '', () => new Map<string, string>());
      memo(ofFile, recordName(route), () => knownHostsLine(recordName(route), key, route.hashKnownHosts));
    }
    for (const [file, ofFile] of lines) {
      try {
        appendKnownHosts(file, [...ofFile.values()].join(''));
      } catch {
        // A read-only file must not stop a recovery. The keys hold until the program ends.
      }
    }
    for (const { route, key } of fresh) {
      const saved = this.recorded(route).some(isPlain);
      if (!saved) this.unsaved.set(recordName(route), { marker: '', key, file: '', line: 0 });
    }
  }
}
