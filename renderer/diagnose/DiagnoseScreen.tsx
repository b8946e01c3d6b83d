import './diagnose.css';
import { ArrowRight, Pencil, RefreshCw, Settings2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { verdictOf } from '../../shared/diagnosis/verdict';
import type { Assessment, UnreachableCause } from '../../shared/model';
import { figure, noFindings } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Certificates } from '../cluster/Certificates';
import { useClusterView, type ClusterView } from '../cluster/cluster-view';
import { Button } from '../components/Button';
import { Callout } from '../components/Callout';
import { someOf } from '../components/ShowMoreList';
import { Tabs } from '../components/Tabs';
import { verdictIndicators } from '../components/indicators';
import { Empty, Progress } from '../components/layout';
import { ExportMenu } from '../shell/ExportMenu';
import { Screen } from '../shell/Screen';
import { openDialog, refresh, show } from '../state/actions';
import { planToApprove } from '../state/planning';
import { useWizard } from '../state/store';
import { Findings } from './Findings';
import { HostTable } from './HostTable';

const loginCauses: (UnreachableCause | undefined)[] = [
  'login-denied',
  'sudo-denied',
  'host-key-unknown',
  'bastion',
  'ssh-settings',
];

export function DiagnoseScreen(): ReactNode {
  const clusterView = useClusterView();
  if (!clusterView) return <Screen title="Reading the inventory…" />;
  const { assessment } = clusterView;
  return assessment ? (
    <Diagnosis clusterView={clusterView} assessment={assessment} />
  ) : (
    <Survey clusterView={clusterView} />
  );
}

function Survey({ clusterView: { hosts } }: { clusterView: ClusterView }): ReactNode {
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
      <div className="stack">
        <Progress label="Hosts checked" value={heard / Math.max(1, hosts.size)} />
        <HostTable hosts={hosts} />
      </div>
    </Screen>
  );
}

function Diagnosis({ clusterView, assessment }: { clusterView: ClusterView; assessment: Assessment }): ReactNode {
  const { findings, headline, hosts } = assessment;
  const verdict = verdictOf(assessment);
  const [, title = headline, rest] = /^(.+?\.)\s+(.+)$/s.exec(headline) ?? [];
  const sawMembers = assessment.clusters.some(({ members }) => members.length > 0);
  const lockedOut = hosts.filter(({ failure }) => loginCauses.includes(failure?.cause));
  const partlySeen = hosts.filter(({ unknown }) => unknown.length > 0).map(({ name }) => name);
  const misaddressed = hosts.find(({ aliasOf }) => aliasOf) ?? (hosts.length === 1 && !sawMembers ? hosts[0] : null);
  const found = (
    <>
      {findings.length > 0 ? <Findings findings={findings} openFirst /> : <Empty>{noFindings(verdict)}</Empty>}
      {partlySeen.length > 0 && (
        <p className="muted small">Some things could not be seen on {someOf(partlySeen)}. Open a host to see which.</p>
      )}
    </>
  );
  return (
    <Screen
      verdict={verdictIndicators[verdict]}
      title={title}
      lead={rest}
      actions={
        <>
          <ExportMenu label="Export the diagnosis" of={{ document: 'diagnosis' }} />
          <span className="grow" />
          <NextStep />
        </>
      }
    >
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

/** Choose is passed over when there is nothing to ask. */
function NextStep(): ReactNode {
  const { plan, status } = useWizard((state) => state.draft);
  const approvable = useWizard(planToApprove);
  const toChoose = (): void => show({ screen: 'choose' });
  const next = (label: string, onClick?: () => void): ReactNode => (
    <Button variant="primary" icon={ArrowRight} busy={!onClick} onClick={onClick}>
      {label}
    </Button>
  );
  if (status.kind === 'stale' || status.kind === 'planning') return next('Planning');
  if (status.kind === 'failed' || plan?.decisions.length) return next('Choose a repair', toChoose);
  if (approvable) return next('Review the plan', () => show({ screen: 'review' }));
  return (
    <>
      <Button variant="quiet" onClick={toChoose}>
        {plan?.refusals.length ? 'Why no repair?' : 'Other choices'}
      </Button>
      <Button variant="primary" icon={RefreshCw} onClick={refresh}>
        Check again
      </Button>
    </>
  );
}
