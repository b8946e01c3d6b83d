import './report.css';
import { RefreshCw } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { RunState } from '../../shared/journal/fold';
import { movesOf } from '../../shared/journal/moves';
import { summarize } from '../../shared/journal/summary';
import { runSummaryDocument } from '../../shared/report/run';
import { Button } from '../components/Button';
import { runIndicator } from '../components/indicators';
import { Section } from '../components/layout';
import { AfterRun } from '../run/AfterRun';
import { MoveButtons } from '../run/Moves';
import { ExportMenu } from '../shell/ExportMenu';
import { Screen } from '../shell/Screen';
import { refresh, show } from '../state/actions';
import { useMoves } from '../state/moves';
import { isRunning, useWizard, type Recorded } from '../state/store';
import { Blocks } from './Blocks';

/** Draws the same document that the exports are made from. */
export function ReportScreen({ run, recorded }: { run: RunState; recorded: Recorded | null }): ReactNode {
  const canDiagnose = useWizard(({ session }) => !recorded && !session.activity);
  const live = useWizard(isRunning) && !recorded;
  const moves = useMoves(run.run, live ? [] : movesOf(run));
  const { kind, title, lead, sections } = useMemo(() => runSummaryDocument(run), [run]);
  return (
    <Screen
      verdict={runIndicator(summarize(run))}
      title={`${kind}: ${title}`}
      actions={
        <>
          {(moves.length === 0 || run.undone) && <AfterRun run={run} recorded={recorded} />}
          <span className="grow" />
          {canDiagnose && moves.length === 0 && (
            <Button icon={RefreshCw} onClick={refresh}>
              Diagnose again
            </Button>
          )}
          <ExportMenu
            primary={moves.length === 0}
            label="Export the report"
            of={{ document: 'report', run: recorded?.id ?? run.run }}
          />
          <MoveButtons run={run.run} moves={moves} place="bar" />
        </>
      }
    >
      <div className="report-lead stack">
        <Blocks blocks={lead} level={2} label={kind} />
      </div>
      {sections
        .filter(({ blocks }) => blocks.length > 0)
        .map(({ title, blocks }) => (
          <Section key={title} title={title}>
            <Blocks blocks={blocks} level={3} label={title} />
          </Section>
        ))}
      <Section title="Transcript">
        <p className="muted">
          Exports hold every attempt&apos;s commands and output.{' '}
          <Button variant="link" onClick={() => show({ screen: 'run', recorded })}>
            Search them under Run
          </Button>
        </p>
      </Section>
    </Screen>
  );
}
