import { useState, type ReactNode } from 'react';
import type { RunState, StepState } from '../../shared/journal/fold';
import { stepLabel } from '../../shared/words';
import { Dialog } from '../components/Dialog';
import { ShowMoreList } from '../components/ShowMoreList';
import { Status, StatusIcon } from '../components/Status';
import { Empty } from '../components/layout';
import { StepDetails } from './StepList';
import { indicatorOf } from './phase';

/** Hosts by steps: a lane for each host, with its steps in the plan's order. */
export function HostLanes({ run, live, search }: { run: RunState; live: boolean; search: string }): ReactNode {
  const [opened, setOpened] = useState<StepState>();
  const lanes = new Map<string, StepState[]>();
  for (const state of run.steps.values()) {
    const host = state.step.host ?? 'Whole cluster';
    if (!host.toLowerCase().includes(search.toLowerCase())) continue;
    if (!lanes.has(host)) lanes.set(host, []);
    lanes.get(host)?.push(state);
  }
  if (lanes.size === 0) return <Empty>No host matches.</Empty>;
  return (
    <div className="card scroller">
      <ShowMoreList key={search} items={[...lanes]} limit={40} className="divided">
        {([host, steps]) => (
          <li key={host} className="lane">
            <div>
              <h2 className="clip">{host}</h2>
              <p className="muted small">{tally(steps, live)}</p>
            </div>
            <div className="lane-steps">
              {steps.map((state) => {
                const indicator = indicatorOf(state, live);
                const label = `${state.step.title}: ${indicator.label}`;
                return (
                  <button
                    key={state.step.id}
                    type="button"
                    className="row"
                    data-tone={indicator.tone}
                    aria-label={label}
                    title={label}
                    onClick={() => setOpened(state)}
                  >
                    <StatusIcon indicator={indicator} />
                    <span className="clip small">{state.step.title}</span>
                  </button>
                );
              })}
            </div>
          </li>
        )}
      </ShowMoreList>
      {opened && (
        <Dialog title={stepLabel(opened.step)} wide onClose={() => setOpened(undefined)}>
          <p className="row wrap">
            <Status indicator={indicatorOf(opened, live)} /> {opened.reason}
          </p>
          <StepDetails state={opened} search="" />
        </Dialog>
      )}
    </div>
  );
}

function tally(steps: StepState[], live: boolean): string {
  const labels = steps.map((state) => indicatorOf(state, live).label.toLowerCase());
  return [...new Set(labels)].map((label) => `${labels.filter((each) => each === label).length} ${label}`).join(', ');
}
