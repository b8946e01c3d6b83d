import './report.css';
import { RefreshCw } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { RunState } from '../../shared/journal/fold';
import { runDocument } from '../../shared/report/run';
import { Button } from '../components/Button';
import { Section } from '../components/layout';
import { outcomeLooks, toneOf } from '../components/looks';
import { useGradual } from '../components/useGradual';
import { AfterRun } from '../run/RunActions';
import { ExportMenu } from '../shell/ExportMenu';
import { Screen } from '../shell/Screen';
import { refresh, show } from '../state/actions';
import { useWizard, type Recorded } from '../state/store';
import { Blocks } from './Blocks';

/** The Run screen shows transcripts better. Each attempt keeps its last line, which dates an interruption. */
function withoutTranscripts(run: RunState): RunState {
  const steps = [...run.steps].map(([id, state]) => {
    const attempts = state.attempts.map((attempt) => ({ ...attempt, log: attempt.log.slice(-1) }));
    return [id, { ...state, attempts }] as const;
  });
  return { ...run, steps: new Map(steps) };
}

/** Draws the same document that the exports are made from. */
export function ReportScreen({ run, recorded }: { run: RunState; recorded: Recorded | null }): ReactNode {
  const canDiagnose = useWizard(({ session }) => !recorded && !session.activity);
  const { kind, title, status, lead, sections } = useMemo(() => runDocument(withoutTranscripts(run)), [run]);
  const drawn = useGradual(sections.length, 1);
  return (
    <Screen
      verdict={{ ...outcomeLooks[run.outcome ?? 'unfinished'], label: status.status, tone: toneOf(status) }}
      title={`${kind}: ${title}`}
      actions={
        <>
          <AfterRun run={run} recorded={recorded} />
          <span className="grow" />
          {canDiagnose && (
            <Button icon={RefreshCw} onClick={refresh}>
              Diagnose again
            </Button>
          )}
          <ExportMenu primary label="Export the report" of={{ document: 'report', run: recorded?.id ?? run.run }} />
        </>
      }
    >
      <div className="report-lead stack">
        <Blocks blocks={lead} level={2} label={kind} />
      </div>
      {sections.slice(0, drawn).map(
        (section) =>
          section.blocks.length > 0 && (
            <Section key={section.title} title={section.title}>
              {section.title === 'Transcript' ? (
                <p className="muted">
                  Exports hold every attempt&apos;s commands and output.{' '}
                  <Button variant="link" onClick={() => show({ screen: 'run', recorded })}>
                    Search them under Run
                  </Button>
                </p>
              ) : (
                <Blocks blocks={section.blocks} level={3} label={section.title} />
              )}
            </Section>
          ),
      )}
    </Screen>
  );
}
