/** What the desktop app does so that a run is neither cut off nor missed. */
import { app, dialog, Notification, powerSaveBlocker, type BrowserWindow } from 'electron';
import { applyEvent, foldJournal, type RunState } from '../../shared/journal/fold';
import type { Backend } from '../api/backend';
import { newsOf } from './news';

export function keepAwakeDuringRuns(backend: Backend): void {
  let blocker: number | null = null;
  backend.feed.watch(() => {
    if (backend.isRunning) blocker ??= powerSaveBlocker.start('prevent-app-suspension');
    else if (blocker !== null) {
      powerSaveBlocker.stop(blocker);
      blocker = null;
    }
  });
}

/** Calls the operator back when a run ends or needs them. */
export function announceRuns(window: BrowserWindow, backend: Backend): void {
  // A resumed run replays its earlier events, which are no news.
  let toldUpTo = new Date().toISOString();
  let run: RunState | undefined;
  backend.feed.watch((notices) => {
    for (const event of notices.flatMap((notice) => (notice.kind === 'events' ? notice.events : []))) {
      if (event.type === 'run-created') run = foldJournal([event]);
      else if (run) applyEvent(run, event);
      const body = run && newsOf(event, run);
      if (!body || event.at <= toldUpTo || window.isDestroyed()) continue;
      toldUpTo = event.at;
      new Notification({ title: 'Requorum', body }).on('click', () => window.show()).show();
      window.flashFrame(!window.isFocused());
    }
  });
}

/** Closing mid-run asks first, and then lets the running steps end. Nothing exits before connections and drills have. */
export function confirmCloseDuringRuns(window: BrowserWindow, backend: Backend): void {
  let isAsking = false;
  let isClosing = false;
  const confirm = async (message: string, detail: string, ...buttons: [stay: string, leave: string]) => {
    isAsking = true;
    const { response } = await dialog.showMessageBox(window, {
      type: 'warning',
      message,
      detail,
      buttons,
      defaultId: 0,
      cancelId: 0,
    });
    isAsking = false;
    return response === 1;
  };
  const resumeLater = 'You can resume the run the next time you open Requorum.';

  const close = async () => {
    if (isClosing) {
      const detail = `Quitting now may leave a step half done. ${backend.isRunning ? resumeLater : ''}`;
      if (await confirm('Requorum is waiting for work under way to end.', detail, 'Keep Waiting', 'Quit Now'))
        app.exit();
      return;
    }
    const detail = `The cluster may stay down until it is finished. ${resumeLater}`;
    if (
      backend.isRunning &&
      !(await confirm('A recovery is running.', detail, 'Keep Running', 'Stop After This Step and Quit'))
    )
      return;
    isClosing = true;
    await backend.close();
    window.destroy();
    app.quit();
  };
  window.on('close', (event) => {
    event.preventDefault();
    if (!isAsking) void close();
  });
}
