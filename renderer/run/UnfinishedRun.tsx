import type { ReactNode } from 'react';
import type { RunSummary } from '../../shared/journal/summary';
import { Button } from '../components/Button';
import { Callout } from '../components/Callout';
import { Facts } from '../components/layout';
import { Age } from '../components/time';
import { openRun } from '../state/actions';
import { useMoves } from '../state/moves';
import { moveRows } from './Moves';

interface Props {
  summary: RunSummary;
  /** Left out where the screen's own title says that it did not finish. */
  title?: string;
  /** Its move buttons, unless the action bar has them. */
  buttons?: ReactNode;
}

/** A run from this machine's journals that did not finish, with the ways on. */
export function UnfinishedRun({ summary, title, buttons }: Props): ReactNode {
  const { run } = summary;
  const moves = useMoves(run, summary.moves);
  const what = (
    <>
      {summary.title}, started <Age of={summary.createdAt} />.
    </>
  );
  return (
    <Callout tone="warn" title={title ?? what} actions={buttons}>
      <p>
        {title && what}{' '}
        <Button variant="link" onClick={() => openRun(run, 'run')}>
          See what happened
        </Button>
      </p>
      <div className="moves" role="group" aria-label={`Ways on for ${summary.cluster}`}>
        <Facts rows={moveRows({ run, moves })} />
      </div>
    </Callout>
  );
}
