import './diagnose.css';
import { Pencil, RefreshCw, Settings2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { verdictOf } from '../../shared/diagnosis/verdict';
import type { RunSummary } from '../../shared/journal/summary';
import type { Assessment, UnreachableCause } from '../../shared/model';
import { figure, noFindings } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Certificates } from '../cluster/Certificates';
import { useClusterView, type ClusterView } from '../cluster/cluster-view';
import { Button } from '../components/Button';
import { Callout } from '../components/Callout';
import { someOf } from '../components/ShowMoreList';
import { Tabs } from '../components/Tabs';
import { Empty, Progress } from '../components/layout';
import { UnfinishedRun } from '../run/UnfinishedRun';
import { ExportMenu } from '../shell/ExportMenu';
import { Screen } from '../shell/Screen';
import { openDialog, openRun, refresh } from '../state/actions';
import { planToApprove } from '../state/planning';
import { useWizard } from '../state/store';
import { Findings } from './Findings';
import { HostTable } from './HostTable';
import { NextStep, WaysOn } from './NextStep';
import { headingOf } from './heading';
import { unfinishedFinding, useUnfinishedRun } from './unfinished';

const loginCauses: (UnreachableCause | undefined)[] = [
  'login-denied',
  'sudo-denied',
  'host-key-unknown',
  'bastion',
  'ssh-settings',
];

export function DiagnoseScreen(): ReactNode {
  const clusterView = useClusterView();
  const summary = useUnfinishedRun();
  if (!clusterView) return <Screen title="Reading the inventory…" />;
  const { assessment } = clusterView;
  return assessment && summary !== undefined ? (
    <Diagnosis clusterView={clusterView} assessment={assessment} summary={summary} />
  ) : (
    <Survey clusterView={clusterView} summary={summary ?? null} />
  );
}

interface Props {
  clusterView: ClusterView;
  /** This cluster's run that has work or clean-up left. */
  summary: RunSummary | null;
}

function Survey({ clusterView: { hosts }, summary }: Props): ReactNode {
  const stopped = useWizard(({ session, problem }) => session.activity === null && problem !== null);
  const heard = [...hosts.values()].filter((host) => host.facts).length;
  return (
    <Screen
      title={stopped ? 'The check did not finish' : `Checking ${countOf(hosts.size, 'host')}…`}
      lead="This only reads. A host that does not answer holds up none of the others."
      actions={
        <>
          <span className="grow muted figure">
            {figure(heard)} of {figure(hosts.size)} checked
          </span>
          <Button variant="primary" icon={RefreshCw} busy={!stopped} onClick={refresh}>
            {stopped ? 'Check again' : 'Checking'}
          </Button>
        </>
      }
    >
      {summary?.left === 'work' && (
        <Callout tone="warn" title={`A run on ${summary.cluster} did not finish`}>
          <p>{summary.title}. The ways on follow once the hosts are checked.</p>
        </Callout>
      )}
      <div className="stack">
        <Progress label="Hosts checked" value={heard / Math.max(1, hosts.size)} />
        <HostTable hosts={hosts} />
      </div>
    </Screen>
  );
}

function Diagnosis({ clusterView, assessment, summary }: Props & { assessment: Assessment }): ReactNode {
  const { findings, hosts } = assessment;
  const plan = useWizard(planToApprove);
  const unfinished = summary?.left === 'work' ? summary : null;
  const onHosts = unfinishedFinding(assessment);
  const nothing = unfinished ? 'The hosts show no fault.' : noFindings(verdictOf(assessment));
  const sawMembers = assessment.clusters.some(({ members }) => members.length > 0);
  const lockedOut = hosts.filter(({ failure }) => loginCauses.includes(failure?.cause));
  const partlySeen = hosts.filter(({ unknown }) => unknown.length > 0).map(({ name }) => name);
  const misaddressed = hosts.find(({ aliasOf }) => aliasOf) ?? (hosts.length === 1 && !sawMembers ? hosts[0] : null);
  const found = (
    <>
      {findings.length > 0 ? <Findings findings={findings} openFirst /> : <Empty>{nothing}</Empty>}
      {partlySeen.length > 0 && (
        <p className="muted small">Some things could not be seen on {someOf(partlySeen)}. Open a host to see which.</p>
      )}
    </>
  );
  return (
    <Screen
      {...headingOf(assessment, !!(unfinished ?? onHosts), plan)}
      actions={
        <>
          <ExportMenu label="Export the diagnosis" of={{ document: 'diagnosis' }} />
          <span className="grow" />
          {unfinished ? <WaysOn summary={unfinished} /> : <NextStep assessment={assessment} />}
        </>
      }
    >
      {unfinished && <UnfinishedRun summary={unfinished} />}
      {!unfinished && onHosts && onHosts !== findings[0] && (
        <Callout tone="warn" title={onHosts.summary}>
          <p>{onHosts.repair}</p>
        </Callout>
      )}
      {summary?.left === 'clean-up' && (
        <p className="muted">
          The last run, “{summary.title}”, still has clean-up open.{' '}
          <Button variant="link" onClick={() => openRun(summary.run, 'run')}>
            See the run
          </Button>
        </p>
      )}
      {misaddressed && lockedOut.length === 0 && (
        <div className="row">
          <Button icon={Pencil} onClick={() => openDialog({ kind: 'edit-host', name: misaddressed.name })}>
            Edit the address of {misaddressed.name}
          </Button>
        </div>
      )}
      {lockedOut.length > 0 && (
        <Callout
          tone="warn"
          title={`Requorum could not log in to ${someOf(lockedOut.map(({ name }) => name))}`}
          actions={
            <Button icon={Settings2} onClick={() => openDialog({ kind: 'connection' })}>
              Connection options
            </Button>
          }
        >
          {lockedOut[0]?.failure?.advice}
        </Callout>
      )}
      <Tabs
        label="Diagnosis"
        tabs={[
          { name: 'Findings', count: findings.length, content: found },
          { name: 'Hosts', count: clusterView.hosts.size, content: <HostTable hosts={clusterView.hosts} /> },
          {
            name: 'Certificates',
            count: hosts.reduce((sum, host) => sum + host.certificates.length, 0),
            content: <Certificates hosts={hosts} />,
          },
        ]}
      />
    </Screen>
  );
}
