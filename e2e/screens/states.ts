// Every state of every screen. Each leaves the page in that state, and gives a text that proves it.
import { RequorumError, toProblem } from '../../shared/errors';
import { foldJournal } from '../../shared/journal/fold';
import { summarize } from '../../shared/journal/summary';
import type { Question } from '../../shared/model';
import { aPlan, secondsIn } from '../../shared/testing/scenario';
import { blank, misaddressed } from './doubts';
import {
  blocked,
  healthy,
  journal,
  journalUntil,
  nothingToDo,
  outage,
  planRebuild,
  planRestore,
  then,
} from './incidents';
import { expect, never, type Stage } from './stage';
import * as ways from './ways-on';

const problem = new RequorumError(
  'input',
  'hosts.ini, line 7: "[etcd" has no closing bracket.',
  'Correct the line and open it again.',
);
const fail = () => Promise.reject(problem);
const failedJoin = journalUntil('paused');
const pastRuns = {
  listRuns: async () =>
    [failedJoin, journal].map((events, index) => ({ ...summarize(foldJournal(events)), run: `run-${index}` })),
  readRun: async (run: string) => (run === 'run-0' ? failedJoin : journal),
};
const asked = (question: Question) => (stage: Stage) =>
  stage.open({ activity: 'diagnosing', inventory: outage.inventory, question: { ...question, id: 1 } });
const press = (name: string | RegExp) => (stage: Stage) => stage.button(name).first().click();
const tab = (name: string) => (stage: Stage) => stage.tab(name).click();
const open = (stage: Stage) => stage.open();
const diagnosed = (stage: Stage) => stage.diagnosed(outage, planRebuild);
const survivor = (stage: Stage) => stage.cluster.getByRole('button').filter({ hasText: 'No quorum' }).click();
const ended = (stage: Stage) => stage.running(journal);

export const chosen = async (stage: Stage) => {
  await diagnosed(stage);
  await stage.choose({ n1: 'n4', n3: 'n5' }, { confirmOff: true });
};

export const restoring = async (stage: Stage) => {
  await stage.diagnosed(outage, planRestore);
  await stage.choose({});
};

export const restoreChosen = async (stage: Stage) => {
  await restoring(stage);
  await stage.page.getByRole('radio', { name: 'Recommended' }).check();
  await stage.page.getByRole('radio', { name: 'snapshot.db' }).check();
  await stage.page.getByRole('row', { name: 'Backup Chosen' }).waitFor();
  await stage.page.getByRole('checkbox', { name: 'I accept' }).check();
  await stage.button('Use this endpoint').click();
  await stage.button('Use these names').click();
};

const interrupted = (stage: Stage) => {
  Object.assign(stage.api, pastRuns);
  return stage.diagnosed({ ...healthy, inventory: { ...healthy.inventory, path: outage.inventory.path } }, nothingToDo);
};

const resumeRefused = async (stage: Stage) => {
  const refusal = new RequorumError('refused', 'n4 does not answer.', 'Check its power and network.');
  const resume = async (run: string) => {
    stage.feed.update({ problem: toProblem(refusal), moves: ways.movesWithoutN4, movesFor: run });
    throw refusal;
  };
  await stage.open(
    {},
    {
      ...pastRuns,
      readRun: async () => failedJoin,
      listRuns: async () => [summarize(foldJournal(failedJoin))],
      resume,
    },
  );
  await stage.button('Resume…').click();
  await stage.button('Resume').click();
};

const swapping = async (stage: Stage) => {
  await stage.diagnosed(ways.withSpares, ways.planChanges);
  await stage.button('Add or retire members').click();
  for (const name of ['Retire n1', 'Add n4']) await stage.page.getByRole('checkbox', { name }).check();
};

type Move = (stage: Stage) => Promise<unknown>;

// prettier-ignore
export const STATES: Record<string, [proof: string, ...moves: Move[]]> = {
  'connect': ['Bring a control plane back', open],
  'connect, remembered': ['did not finish', (stage) => stage.open({}, { ...pastRuns, recentClusters: async () => ['prod-eu', 'staging'].map((name) => ({ id: name, name, usedAt: secondsIn(-90_000), connect: { inventory: `/srv/inventory/${name}/hosts.yaml` } })) })],
  'connect, loading': ['Reading /srv/hosts.ini', (stage) => stage.open({ activity: 'connecting', connect: { inventory: '/srv/hosts.ini' } })],
  'connect, error': ['no closing bracket', (stage) => stage.open({ problem: { ...problem, message: problem.message } }), press(/Connection options/)],
  'connect, link lost': ['not connected', open, (stage) => stage.button('Open an inventory').waitFor(), async (stage) => stage.close()],
  'connect, files': ['hosts.yaml', (stage) => stage.open({}, { listFolder: async () => ({ path: '/srv/prod', parent: '/srv', entries: [{ name: 'group_vars', path: '/srv/prod/group_vars', isFolder: true }, { name: 'hosts.yaml', path: '/srv/prod/hosts.yaml', isFolder: false }] }) }), press('Open an inventory')],
  'connect, one node': ['an SSH alias', open, press(/Connect to one node/)],
  'drill, list': ['n2 and n3 are powered off', (stage) => stage.open({}, { drills: async () => ({ unavailable: null, scenarios: [{ name: 'quorum-lost', summary: 'n2 and n3 are powered off' }, { name: 'member-down', summary: 'etcd is stopped on n3' }] }) }), press(/Start a drill/)],
  'drill, unavailable': ['Drills need Linux', (stage) => stage.open({}, { drills: async () => ({ unavailable: { kind: 'input', message: 'Drills need Linux and root.', advice: 'Browse the sample run instead.' }, scenarios: [] }) }), press(/Start a drill/)],
  'drill, loading': ['Booting five hosts', (stage) => stage.open({ activity: 'drill', drill: { progress: 'Booting five hosts' } })],
  'question, secret': ['never saved', asked({ kind: 'secret', title: 'Passphrase for id_ed25519', detail: 'The key is encrypted.' })],
  'question, confirm': ['ssh -W', asked({ kind: 'confirm', title: 'Run this on your machine?', detail: 'The inventory sets a proxy command.', code: 'ssh -W %h:%p bastion' })],
  'question, host keys': ['SHA256:', asked({ kind: 'host-keys', title: 'Trust these hosts?', detail: 'They are not in known_hosts.', keys: outage.inventory.hosts.slice(0, 3).map(({ name, address }) => ({ host: name, address, type: 'ssh-ed25519', fingerprint: 'SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s' })) })],
  'diagnose, loading': ['3 of 17 checked', (stage) => stage.open({ activity: 'diagnosing', inventory: outage.inventory }), async (stage) => outage.hosts.slice(0, 3).forEach((host) => stage.feed.addHost(host))],
  'diagnose, error': ['The check did not finish', (stage) => stage.open({ inventory: outage.inventory, problem: { kind: 'failed', message: 'The SSH configuration cannot be read.', advice: null } })],
  'diagnose, healthy': ['Nothing is wrong', (stage) => stage.diagnosed(healthy, nothingToDo)],
  'diagnose, nothing seen': ['Too little was seen', (stage) => stage.diagnosed(blank, nothingToDo)],
  'diagnose, wrong hosts': ['two names for one machine', (stage) => stage.diagnosed(misaddressed, nothingToDo)],
  'diagnose, outage': ['The API server on', diagnosed, press(/1 symptom/)],
  'diagnose, broken links': ['could not log in', (stage) => stage.diagnosed(blocked, nothingToDo)],
  'diagnose, hosts': ['did not answer', diagnosed, tab('Hosts')],
  'diagnose, add a host': ['1 to 65535', diagnosed, tab('Hosts'), press('Add a host'), (stage) => stage.page.getByLabel('SSH port').fill('ssh')],
  'diagnose, certificates': ['Expired 3 days ago', diagnosed, tab('Certificates')],
  'diagnose, unfinished in a journal': ['the run has steps left', interrupted],
  'diagnose, unfinished on the hosts': ['did not finish', (stage) => stage.diagnosed(ways.halfDone, ways.planTakeOver)],
  'diagnose, healthy with a plan': ['all the same: Fence n4', (stage) => stage.diagnosed(healthy, ways.planFence)],
  'host, hung': ['does no work', (stage) => stage.diagnosed(ways.hung, nothingToDo), press(/^n2 Hung/)],
  'host, evidence': ['What could not be seen', diagnosed, survivor],
  'host, log': ['lost leader', diagnosed, survivor, tab('Log')],
  'host, inventory': ['hosts.yaml:7', diagnosed, survivor, tab('Inventory')],
  'choose, loading': ['Planning…', (stage) => stage.diagnosed(outage, never), (stage) => stage.stage('Choose').click()],
  'choose, empty': ['No change is planned', (stage) => stage.diagnosed(healthy, nothingToDo), press('Other choices')],
  'choose, error': ['No plan could be made', (stage) => stage.diagnosed(outage, fail), press('Choose a repair')],
  'choose, refused': ['peers still see', (stage) => stage.diagnosed(outage, async () => aPlan([], { refusals: ['Its peers still see n3 alive. Power it off, or repair SSH.'] })), press('Why no repair?')],
  'choose, open': ['3 questions left', diagnosed, press('Choose a repair')],
  'choose, answered': ['Rebuild from', chosen, press(/Use another kubeconfig/)],
  'choose, other questions': ['5 questions left', restoring],
  'choose, earlier run': ['Go back to the old data on n3', (stage) => stage.diagnosed(ways.halfDone, ways.planTakeOver), press('Choose a repair')],
  'choose, members': ['Swap n1 for n4', swapping],
  'choose, members in an outage': ['Spare hosts', diagnosed, press('Choose a repair'), press(/^Add or retire members/)],
  'review, swap': ['n1 retires, and n4 takes its place', swapping, (stage) => stage.review()],
  'review': ['ETCD_INITIAL_CLUSTER_STATE=existing', chosen, (stage) => stage.review(), (stage) => stage.step('Start etcd').click()],
  'review, data loss': ['to go on', restoreChosen, (stage) => stage.review(), (stage) => stage.start()],
  'run, running': ['Waiting for n4 to catch up (60%)', (stage) => stage.running(then(journalUntil('log', 'etcd/join/n4'), { type: 'waiting', step: 'etcd/join/n4', what: 'n4 to catch up', progress: 0.6 }))],
  'run, step by step': ['Run the rest', (stage) => stage.running(then(journalUntil('backup'), { type: 'paused', step: 'etcd/start/n2', why: 'next' }))],
  'run, failed step': ['Mend the cause', (stage) => stage.running(failedJoin)],
  'run, a voter died': ['This declares n4 gone', (stage) => stage.running(ways.voterDied)],
  'run, undo without a host': ['n4 is powered off or isolated', (stage) => stage.running(ways.voterDied), press('Undo without n4…')],
  'run, resume refused': ['n4 does not answer', resumeRefused],
  'run, undone': ['Quorum lost after the undo', (stage) => stage.running(ways.undone)],
  'run, skip': ['It goes into the report', (stage) => stage.running(then(journalUntil('step-ended', 'etcd/join/n4'), { type: 'paused', step: 'etcd/fence/n1', why: 'next' })), press('Skip…')],
  'run, refused': ['Nothing was changed', (stage) => stage.running(then(journal.slice(0, 2), { type: 'pass-ended', outcome: 'refused', problem: { kind: 'refused', message: 'n2 no longer answers.', advice: 'Bring it back and plan again.' } }))],
  'run, recovered': ['The cluster is recovered', ended],
  'run, hosts': ['Whole cluster', ended, tab('Hosts')],
  'run, log': ['force-new-cluster', ended, tab('Log'), (stage) => stage.page.getByLabel('Search steps and logs').fill('etcd')],
  'run, log, empty': ['Nothing has been logged', (stage) => stage.running(journal.slice(0, 2)), tab('Log')],
  'run, notes': ['Opened port 2380', (stage) => stage.running(journalUntil('continued')), tab('Notes')],
  'run, interrupted': ['It was interrupted', (stage) => stage.open({}, pastRuns), press('See what happened')],
  'run, resume': ['does what is left', (stage) => stage.open({}, pastRuns), press('Resume…')],
  'run, undo': ['drop newer writes', ended, press('Undo…')],
  'report': ['Open follow-ups', ended, press('See the report')],
  'report, undone': ['Make a new plan', (stage) => stage.running(ways.undone), press('See the report')],
  'report, mid-run': ['has not ended', (stage) => stage.running(failedJoin), (stage) => stage.stage('Report').click()],
  'past runs': ['Not finished', (stage) => stage.open({}, pastRuns), press('Past runs')],
  'past runs, every ending': ['Journal damaged', (stage) => stage.open({}, { listRuns: async () => ways.everyEnding }), press('Past runs')],
  'past runs, empty': ['There are none yet', open, press('Past runs')],
  'past runs, loading': ['Loading…', (stage) => stage.open({}, { listRuns: never }), press('Past runs')],
  'past runs, error': ['no closing bracket', (stage) => stage.open({}, { listRuns: fail }), press('Past runs')],
};

export async function reach(stage: Stage, state: string) {
  const [proof, ...moves] = STATES[state];
  await stage.page.clock.setFixedTime(secondsIn(55));
  for (const move of moves) await move(stage);
  await expect(stage.page.getByText(proof).first()).toBeVisible();
}
