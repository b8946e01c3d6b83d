/** What the desktop app does so that a run is neither cut off nor missed. */
import { app, dialog, Notification, powerSaveBlocker, type BrowserWindow } from 'electron';
import type { JournalEvent } from '../../shared/journal/events';
import { ENDINGS } from '../../shared/journal/outcomes';
import type { Backend } from '../api/backend';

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

function newsOf(event: JournalEvent): string | null {
  if (event.type === 'paused' && event.why === 'failed') return 'A step failed. The run waits for you.';
  return event.type === 'pass-ended' ? `${ENDINGS[event.outcome]}.` : null;
}

/** Calls the operator back when a run ends or needs them. */
export function announceRuns(window: BrowserWindow, backend: Backend): void {
  // A resumed run replays its earlier events, which are no news.
  let toldUpTo = new Date().toISOString();
  backend.feed.watch((notices) => {
    for (const event of notices.flatMap((notice) => (notice.kind === 'events' ? notice.events : []))) {
      const body = newsOf(event);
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
