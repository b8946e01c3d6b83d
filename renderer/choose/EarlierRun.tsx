import type { ReactNode } from 'react';
import { formatPlace, type Assessment, type Choices } from '../../shared/model';
import { openIntent } from '../../shared/queries/record';
import { Option } from '../components/fields';
import { choose } from '../state/planning';
import { QuestionCard } from './QuestionCard';
import { otherEndings } from './earlier-run';

/** Where a run that did not finish can end in more than one way. The first is what the plan does by itself. */
export function EarlierRun({ assessment, choices }: { assessment: Assessment; choices: Choices }): ReactNode {
  const { keep, snapshot } = otherEndings(assessment);
  if (keep.length === 0 && !snapshot) return null;
  return (
    <QuestionCard
      question="How should the earlier run end?"
      advice={`“${openIntent(assessment)?.title}” did not finish. ${snapshot ? 'It has replaced no data yet.' : 'Its new data is in place, and the old is still there.'}`}
      state="answered"
    >
      <div className="options">
        <Option
          group="ending"
          title={snapshot ? "Go on from the members' own data" : 'Finish it, on the new data'}
          checked={!choices.keep && !choices.snapshot}
          onChange={() => choose({ keep: undefined, snapshot: undefined })}
        />
        {keep.map((host) => (
          <Option
            key={host}
            group="ending"
            title={`Go back to the old data on ${host}`}
            detail="Writes to the new data are lost"
            checked={choices.keep === host}
            onChange={() => choose({ keep: host, snapshot: undefined })}
          />
        ))}
        {snapshot && (
          <Option
            group="ending"
            title="Finish the restore"
            detail={<code>{formatPlace(snapshot)}</code>}
            checked={!!choices.snapshot && formatPlace(choices.snapshot) === formatPlace(snapshot)}
            onChange={() => choose({ keep: undefined, snapshot })}
          />
        )}
      </div>
    </QuestionCard>
  );
}
