import type { DrillCatalog } from '../../shared/api';
import { RequorumError } from '../../shared/errors';
import type { ConnectOptions } from '../../shared/model';
import type { SessionFeed } from './session-feed';

export interface Drills {
  catalog(): Promise<DrillCatalog>;
  up(scenario: string, onProgress: (text: string) => void): Promise<ConnectOptions>;
  down(): Promise<unknown>;
}

/** The one practice cluster that a session may have. One made by `requorum drill up` is not its to remove. */
export class SessionDrill {
  private connect: ConnectOptions | null = null;

  constructor(
    private readonly drills: Drills,
    private readonly feed: SessionFeed,
  ) {}

  async start(scenario: string, isCancelled: () => boolean): Promise<ConnectOptions> {
    await this.stop();
    const report = (progress: string) => {
      if (isCancelled()) throw new RequorumError('refused', 'The drill was cancelled.');
      this.feed.update({ drill: { progress } });
    };
    report('Starting');
    const connect = await this.drills.up(scenario, report).finally(() => this.feed.update({ drill: null }));
    this.adopt(connect);
    return connect;
  }

  adopt(connect: ConnectOptions): void {
    this.connect = connect;
    this.feed.update({ drill: { progress: null } });
  }

  async stop(): Promise<void> {
    if (!this.connect) return;
    await this.drills.down();
    this.connect = null;
    this.feed.update({ drill: null });
  }

  isFor(options: ConnectOptions): boolean {
    return this.connect !== null && this.connect.inventory === options.inventory;
  }
}
