import './report.css';
import { RefreshCw } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { RunState } from '../../shared/journal/fold';
import { RUN_SECTIONS, runOpening } from '../../shared/report/run';
import { Button } from '../components/Button';
import { Section } from '../components/layout';
import { outcomeLooks, toneOf } from '../components/looks';
import { useGradual } from '../components/useGradual';
import { useSampled } from '../components/useSampled';
import { AfterRun } from '../run/AfterRun';
import { ExportMenu } from '../shell/ExportMenu';
import { Screen } from '../shell/Screen';
import { refresh, show } from '../state/actions';
import { useWizard, type Recorded } from '../state/store';
import { Blocks } from './Blocks';

/** A section may have a row for each of thousands of steps, so during a run it is not made anew for every event. */
const REFRESH_MS = 1000;

interface Props {
  run: RunState;
  recorded: Recorded | null;
}

/** Draws the same document that the exports are made from. */
export function ReportScreen({ run, recorded }: Props): ReactNode {
  const canDiagnose = useWizard(({ session }) => !recorded && !session.activity);
  const { kind, title, status, lead } = useMemo(() => runOpening(run), [run]);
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
      <Sections run={run} recorded={recorded} />
    </Screen>
  );
}

/** One more in each frame. The Run screen shows transcripts better. */
function Sections({ run, recorded }: Props): ReactNode {
  const drawn = useGradual(RUN_SECTIONS.length, 1);
  return RUN_SECTIONS.slice(0, drawn).map((section) =>
    section.title === 'Transcript' ? (
      <Section key={section.title} title={section.title}>
        <p className="muted">
          Exports hold every attempt&apos;s commands and output.{' '}
          <Button variant="link" onClick={() => show({ screen: 'run', recorded })}>
            Search them under Run
          </Button>
        </p>
      </Section>
    ) : (
      <ReportSection key={section.title} section={section} run={run} />
    ),
  );
}

function ReportSection({ section, run }: { section: (typeof RUN_SECTIONS)[number]; run: RunState }): ReactNode {
  const sample = useSampled(run, REFRESH_MS);
  return useMemo(() => {
    const blocks = section.blocks(sample);
    if (blocks.length === 0) return null;
    return (
      <Section title={section.title}>
        <Blocks blocks={blocks} level={3} label={section.title} />
      </Section>
    );
  }, [section, sample]);
}
