import type { JournalEvent } from '../../shared/journal/events';
import { isUndoing, type RunState } from '../../shared/journal/fold';
import { observedOf } from '../../shared/journal/observed';
import { ENDINGS, isSuccess } from '../../shared/journal/outcomes';
import { cleanUpInWords } from '../../shared/report/standing';
import { QUORUM_STATES } from '../../shared/report/wording';

/** What a notification says of an event, if anything. `run` has the event folded in. */
export function newsOf(event: JournalEvent, run: RunState): string | null {
  if (event.type === 'paused' && event.why === 'failed') return 'A step failed. The run waits for you.';
  if (event.type !== 'pass-ended') return null;
  if (run.cleanUp) return cleanUpInWords(run);
  const quorum = observedOf(run)?.quorum ?? 'unknown';
  const seen = `${QUORUM_STATES[quorum].status}.`;
  if (isUndoing(run)) return `${run.undone ? 'The changes were undone' : 'Not everything was undone'}. ${seen}`;
  if (!isSuccess(event.outcome)) return `${ENDINGS[event.outcome]}. ${seen}`;
  if (quorum === 'lost') return `The run ended. ${seen}`;
  return [`${ENDINGS[event.outcome]}.`, cleanUpInWords(run)].filter(Boolean).join(' ');
}
