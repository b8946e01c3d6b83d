/** The ways on from a run, as the engine gives them: the best first, and none that is known to fail. */
import { Play, RefreshCw, RotateCw, Undo2, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Move } from '../../shared/journal/events';
import { Button } from '../components/Button';
import { takeMove } from '../state/moves';
import { isRunning, useWizard } from '../state/store';

interface Props {
  run: string;
  moves: Move[];
  /** Set while the run waits at a failed step, where to resume is to try that again. */
  onRetry?: () => void;
}

/** Longer names would push the other buttons out of the bar. */
const NAMES_IN_BUTTON = 14;

function lookOf({ kind, gone }: Move, isPaused: boolean): { name: string; icon: LucideIcon; asks: boolean } {
  switch (kind) {
    case 'resume':
      return isPaused ? { name: 'Retry', icon: RotateCw, asks: false } : { name: 'Resume', icon: Play, asks: true };
    case 'plan':
      return { name: 'Make a new plan', icon: RefreshCw, asks: false };
    case 'undo': {
      const names = gone?.join(', ') ?? '';
      const name = names && names.length <= NAMES_IN_BUTTON ? `Undo without ${names}` : 'Undo';
      return { name, icon: Undo2, asks: true };
    }
  }
}

/** What each button does, as rows for `Facts`. */
export function moveRows({ run, moves, onRetry }: Props): [string, ReactNode][] {
  return moves.map((move) => {
    // The texts are also the terminal's, where they name a command and a flag, and have no label to repeat.
    const words = move.text.replace('-e values', 'extra variables').replace(/^Make a new plan from/, 'Start from');
    const [before, after] = words.split(/"requorum resume [^"]+"/);
    const resume = onRetry ?? (() => takeMove(run, { ...move, kind: 'resume' }));
    const text = (
      <>
        {before}
        {after !== undefined && (
          <Button variant="link" onClick={resume}>
            {onRetry ? 'retrying' : 'resuming'}
          </Button>
        )}
        {after}
      </>
    );
    return [lookOf(move, !!onRetry).name, text];
  });
}

interface ButtonsProps extends Props {
  /** In an action bar the primary button comes last, and elsewhere first. */
  place: 'bar' | 'callout';
  /** Something else on the screen has the primary button. */
  plain?: boolean;
  /** Where the hosts have just been looked at, a new plan need not begin with that. */
  onPlan?: () => void;
}

export function MoveButtons({ run, moves, place, plain, onRetry, onPlan }: ButtonsProps): ReactNode {
  const isTaken = useWizard((state) => state.starting || (isRunning(state) && !onRetry));
  const buttons = moves.map((move, rank) => {
    const { name, icon, asks } = lookOf(move, !!onRetry);
    const take = { resume: onRetry, plan: onPlan, undo: undefined }[move.kind] ?? (() => takeMove(run, move));
    return (
      <Button
        key={move.kind}
        variant={rank === 0 && !plain ? 'primary' : 'plain'}
        icon={icon}
        disabled={isTaken}
        // The second half of a double click would count for whatever takes this button's place.
        onClick={({ detail }) => detail < 2 && take()}
      >
        {asks ? `${name}…` : name}
      </Button>
    );
  });
  return place === 'bar' ? buttons.reverse() : buttons;
}
