import './connect.css';
import { FileText, FlaskConical, FolderOpen, Server, SquarePlay, type LucideIcon } from 'lucide-react';
import { useState, type DragEvent, type ReactNode } from 'react';
import { SAMPLE_RUN } from '../../shared/api';
import type { ConnectOptions } from '../../shared/model';
import { api, isDesktop, pathOfDropped } from '../api';
import { Button } from '../components/Button';
import { ProblemCallout } from '../components/Callout';
import { Disclosure } from '../components/Disclosure';
import { Loading } from '../components/Loading';
import { useLoaded } from '../components/useLoaded';
import { Screen } from '../shell/Screen';
import { connect, openDialog, openInventory, openRun } from '../state/actions';
import { useWizard } from '../state/store';
import { ConnectionFields, describeOptions } from './ConnectionOptions';
import { RecentClusters, RunToFinish, unfinishedAmong } from './remembered';

/** After a failed attempt its options are offered again, but never those of another cluster. */
function optionsToRetry(): ConnectOptions {
  const { connect: tried, problem, drill } = useWizard.getState().session;
  const { inventory, host, hostEdits, ...options } = (problem && !drill && tried) || {};
  return options;
}

export function ConnectScreen(): ReactNode {
  const { activity, drill, problem, connect: tried } = useWizard((state) => state.session);
  const [options, setOptions] = useState(optionsToRetry);
  const [dragging, setDragging] = useState(false);
  const runs = useLoaded(api.listRuns);
  const unfinished = activity ? [] : unfinishedAmong(runs.value ?? []);
  // An attempt also used what is remembered for its cluster, which the fields must show if it is to be corrected.
  const [failure, setFailure] = useState(problem?.message);
  if (problem?.message !== failure) {
    setFailure(problem?.message);
    if (problem) setOptions(optionsToRetry());
  }

  if (activity === 'drill') {
    return (
      <Screen title="Preparing the drill" lead="The first drill on a machine builds a host image, which takes minutes.">
        <div className="card padded">
          <Loading>{drill?.progress ?? 'Starting…'}</Loading>
        </div>
      </Screen>
    );
  }

  const drag = (event: DragEvent, over: boolean): void => {
    event.preventDefault();
    setDragging(over && isDesktop);
  };
  const drop = (event: DragEvent): void => {
    drag(event, false);
    const [file] = event.dataTransfer.files;
    const inventory = file && pathOfDropped(file);
    if (inventory) connect({ ...options, inventory });
    else useWizard.setState({ toast: 'That drop does not say where the file is. Use “Open an inventory”.' });
  };

  return (
    <div className="connect" onDragOver={(e) => drag(e, true)} onDragLeave={(e) => drag(e, false)} onDrop={drop}>
      <Screen
        title="Bring a control plane back"
        lead="Requorum checks every host over SSH. It changes nothing until you approve a plan."
      >
        {runs.problem && <ProblemCallout problem={runs.problem} />}
        {unfinished.map((summary, index) => (
          <RunToFinish key={summary.run} summary={summary} leads={index === 0} />
        ))}
        <div className="stack">
          <div className="card divided">
            <div className="drop-zone row wrap" data-dragging={dragging || undefined}>
              <span className="tile-icon">
                <FileText />
              </span>
              <div className="grow">
                <h2>Start from your Kubespray inventory</h2>
                {activity ? (
                  <Loading>Reading {tried?.inventory ?? tried?.host}…</Loading>
                ) : (
                  <p className="muted">INI, YAML or JSON, just as it is.{isDesktop && ' Or drop it on this window.'}</p>
                )}
              </div>
              <div className="row wrap">
                <Button icon={FolderOpen} disabled={!!activity} onClick={() => openInventory(options, true)}>
                  Folder
                </Button>
                <Button
                  variant={unfinished.length > 0 ? 'plain' : 'primary'}
                  disabled={!!activity}
                  onClick={() => openInventory(options)}
                >
                  Open an inventory
                </Button>
              </div>
            </div>
            <Disclosure summary="Connection options" hint={describeOptions(options)}>
              <ConnectionFields key={failure} options={options} onChange={setOptions} />
            </Disclosure>
          </div>
          <div className="columns">
            <Tile icon={Server} title="Connect to one node" onClick={() => openDialog({ kind: 'one-node', options })}>
              No inventory at hand? The others are found from it.
            </Tile>
            <Tile icon={FlaskConical} title="Start a drill" onClick={() => openDialog({ kind: 'drill' })}>
              Rehearse on a real, broken cluster on this machine.
            </Tile>
            <Tile icon={SquarePlay} title="Browse a sample run" onClick={() => openRun(SAMPLE_RUN, 'run')}>
              A recorded recovery from lost quorum, with its report.
            </Tile>
          </div>
        </div>
        <RecentClusters />
      </Screen>
    </div>
  );
}

function Tile(props: { icon: LucideIcon; title: string; onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <button type="button" className="card tile stack" onClick={props.onClick}>
      <props.icon />
      <strong>{props.title}</strong> <span className="muted small">{props.children}</span>
    </button>
  );
}
