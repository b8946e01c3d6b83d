import { emptySession, type MenuAction, type Notice, type Session } from '../../shared/api';
import type { JournalEvent } from '../../shared/journal/events';
import type { HostFacts } from '../../shared/model';

/** A burst of events costs the page one render. Drawing more often would take the processor from the run. */
const BATCH_MS = 100;

type Watcher = (notices: Notice[]) => void;

/** Holds what a page needs to draw the session, and tells every watcher of each change, in order. */
export class SessionFeed {
  session: Session = emptySession;
  private readonly hosts = new Map<string, HostFacts>();
  private events: JournalEvent[] = [];
  private pending: Notice[] = [];
  private timer: NodeJS.Timeout | undefined;
  private readonly watchers = new Set<Watcher>();

  /** Sends a snapshot at once. Returns the way to stop watching. */
  watch(watcher: Watcher): () => void {
    this.flush();
    this.watchers.add(watcher);
    watcher([{ kind: 'snapshot', session: this.session, hosts: [...this.hosts.values()], events: [...this.events] }]);
    return () => this.watchers.delete(watcher);
  }

  update(patch: Partial<Session>): void {
    this.session = { ...this.session, ...patch };
    if ('inventory' in patch || 'assessment' in patch) this.hosts.clear();
    if (patch.run === null) this.events = [];
    this.send({ kind: 'session', patch });
  }

  addHost(facts: HostFacts): void {
    this.hosts.set(facts.name, facts);
    const last = this.pending.at(-1);
    if (last?.kind === 'hosts') last.hosts.push(facts);
    else this.send({ kind: 'hosts', hosts: [facts] });
  }

  addEvent(event: JournalEvent): void {
    if (event.type === 'run-created') {
      this.events = [];
      this.update({ run: event.run, assessment: null, choices: null, plan: null });
    }
    this.events.push(event);
    const last = this.pending.at(-1);
    if (last?.kind === 'events') last.events.push(event);
    else this.send({ kind: 'events', events: [event] });
  }

  menu(action: MenuAction): void {
    this.send({ kind: 'menu', action });
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const notices = this.pending;
    this.pending = [];
    if (notices.length > 0) for (const watcher of this.watchers) watcher(notices);
  }

  private send(notice: Notice): void {
    this.pending.push(notice);
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }
}
