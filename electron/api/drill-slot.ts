import type { DrillCatalog } from '../../shared/api';
import type { ConnectOptions } from '../../shared/model/connection';
import type { Feed } from './feed';

export interface RunningDrill {
  connect: ConnectOptions;
  down(): Promise<void>;
}

export interface Drills {
  catalog(): Promise<DrillCatalog>;
  up(scenario: string, onProgress: (text: string) => void): Promise<RunningDrill>;
}

/** The one practice cluster that a session may have. */
export class DrillSlot {
  private running: RunningDrill | null = null;

  constructor(
    private readonly drills: Drills,
    private readonly feed: Feed,
  ) {}

  async start(scenario: string): Promise<ConnectOptions> {
    await this.stop();
    const report = (progress: string | null) => this.feed.update({ drill: { scenario, progress } });
    report('Starting');
    try {
      this.running = await this.drills.up(scenario, report);
    } catch (error) {
      this.feed.update({ drill: null });
      throw error;
    }
    report(null);
    return this.running.connect;
  }

  async stop(): Promise<void> {
    await this.running?.down();
    this.running = null;
    this.feed.update({ drill: null });
  }

  isFor(options: ConnectOptions): boolean {
    return this.running !== null && this.running.connect.inventory === options.inventory;
  }
}
