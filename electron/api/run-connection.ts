import { RequorumError } from '../../shared/errors';
import { foldJournal } from '../../shared/journal/fold';
import { whereToConnect } from '../../shared/journal/moves';
import type { ConnectOptions } from '../../shared/model';
import type { Engine } from '../run/engine';
import { readFirstEvent } from '../run/journal';
import { isSameCluster, withLaterEdits } from './recent-clusters';

/** How to reach a run's cluster now. If it is `open`, those options win: they hold the secrets, and any corrections. */
export async function connectionOf(engine: Engine, run: string, open: ConnectOptions): Promise<ConnectOptions> {
  const state = await engine
    .readRun(run)
    .then(foldJournal)
    .catch(() => null);
  const connect = (state ?? (await readFirstEvent(run)))?.connect;
  if (!connect) {
    const advice = 'Open its inventory, or connect to one of its nodes. The hosts show what the run left.';
    throw new RequorumError('input', 'The journal no longer says which cluster this run was on.', advice);
  }
  const options = isSameCluster(connect, open) ? open : withLaterEdits(connect);
  return state && connect.host ? { ...options, host: whereToConnect(state).host } : options;
}
