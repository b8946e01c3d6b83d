import type { CSSProperties, ReactNode } from 'react';
import { sideEffectOf, type Step } from '../../shared/model';
import { countOf } from '../../shared/words';
import { Code, Diff } from '../components/Code';
import { Disclosure } from '../components/Disclosure';
import { ShowMoreList } from '../components/ShowMoreList';
import { Badge } from '../components/Status';
import { Facts } from '../components/layout';

export const STEPS_SHOWN = 100;

export function PlannedSteps({ steps, open }: { steps: Step[]; open: boolean }): ReactNode {
  return (
    <div className="card rows" style={hostColumn(steps)}>
      <ShowMoreList items={steps} limit={STEPS_SHOWN} className="steps divided">
        {(step, index) => (
          <li key={step.id} data-new-host={step.host !== steps[index - 1]?.host || undefined}>
            <Disclosure className="step" open={open} summary={<StepSummary step={step} number={index + 1} />}>
              <StepPlan step={step} />
            </Disclosure>
          </li>
        )}
      </ShowMoreList>
    </div>
  );
}

function StepSummary({ step, number }: { step: Step; number: number }): ReactNode {
  return (
    <>
      <span className="step-number fixed small muted figure">{number}</span> <StepHost step={step} />{' '}
      <span className={step.skip ? 'grow muted' : 'grow'}>{step.title}</span> <Mark step={step} />
    </>
  );
}

/** Wide enough for the longest host name, within reason. */
export function hostColumn(steps: Step[]): CSSProperties {
  const longest = steps.reduce((most, { host }) => Math.max(most, host?.length ?? 0), 6);
  return { '--host-column': `${Math.min(20, longest) * 0.64}em` } as CSSProperties;
}

export function StepHost({ step: { host } }: { step: Step }): ReactNode {
  return (
    <span className="step-host small clip" title={host ?? undefined}>
      {host ?? 'Cluster'}
    </span>
  );
}

function Mark({ step }: { step: Step }): ReactNode {
  const { skip, changes, diffs } = step;
  if (skip) return <Badge tone="warn">Will be skipped</Badge>;
  if (diffs.length > 0) return <Badge tone="accent">Edits {countOf(diffs.length, 'file')}</Badge>;
  return !changes && <Badge>{sideEffectOf(step)}</Badge>;
}

/** All that the plan says about a step. */
export function StepPlan({ step }: { step: Step }): ReactNode {
  const guards = step.guards.map(({ text }, index) => <p key={index}>{text}</p>);
  const diffs = step.diffs.map((diff, index) => <Diff key={index} diff={diff} host={step.host} />);
  return (
    <Facts
      rows={[
        ['Skipped because', step.skip],
        ['Why', step.why],
        ['Checked first', guards.length > 0 && guards],
        ['Commands', step.commands.length > 0 && <Code lines={step.commands} />],
        ['Files', diffs.length > 0 && <div className="stack">{diffs}</div>],
        ['Way back', step.changes && !step.skip && step.undo],
        ['If it fails', step.optional && !step.skip && 'The run goes on.'],
      ]}
    />
  );
}
