import { drawIncident } from './explore/draw';
import { hasKubernetes, type Incident } from './explore/incident';
import { play } from './explore/play';
import { shrink } from './explore/shrink';
import { BUILT_COMMAND } from './support/cli';
import { expect, test } from './support/fixtures';
import { KUBERNETES_TIMEOUT } from './support/kubernetes';

/** What "npm run explore" prints for a failure goes here, under a name. All but a few are tagged @long. */
const INCIDENTS: Record<string, Incident> = {
  'a rebuild that is killed, and whose journal is lost': {
    cluster: { layout: 'plain', members: 3, spares: 2 },
    faults: [
      { name: 'database-damaged', hosts: ['n3'] },
      { name: 'gone', hosts: ['n2'] },
    ],
    midRun: { name: 'product-killed', target: 'survivor', at: 25 },
    lostJournal: true,
  },
  'a rebuild from a member whose log is behind a link': {
    cluster: { layout: 'systemd', members: 2, spares: 1 },
    faults: [
      { name: 'log-linked', hosts: ['n2'] },
      { name: 'gone', hosts: ['n1'] },
    ],
  },
  'a full disk beside a wiped member': {
    cluster: { layout: 'plain', members: 3, spares: 1 },
    faults: [
      { name: 'wiped', hosts: ['n1'] },
      { name: 'disk-full', hosts: ['n2'] },
    ],
  },
  'a source that dies after it has served alone, and then returns @long': {
    cluster: { layout: 'plain', members: 3, spares: 2 },
    faults: [
      { name: 'moved-away', hosts: ['n2'] },
      { name: 'log-lost', hosts: ['n3'] },
      { name: 'peer-port-blocked', hosts: ['n3'] },
    ],
    midRun: { name: 'gone', target: 'survivor', at: 69 },
    goneReturns: true,
  },
  'a member that comes up by itself under a run that is then killed @long': {
    cluster: { layout: 'systemd', members: 2, spares: 1 },
    faults: [{ name: 'disk-read-only', hosts: ['n1'] }],
    midRun: { name: 'product-killed', target: 'survivor', at: 24 },
  },
  'a cluster whose every member has lost its unit or settings @long': {
    cluster: { layout: 'plain', members: 2, spares: 1 },
    faults: [
      { name: 'database-lost', hosts: ['n1'] },
      { name: 'service-lost', hosts: ['n1'] },
      { name: 'settings-lost', hosts: ['n2'] },
    ],
  },
  'a restore that is killed once it serves @long': {
    cluster: { layout: 'plain', members: 1, spares: 1 },
    faults: [
      { name: 'log-damaged', hosts: ['n1'] },
      { name: 'disk-full', hosts: ['n1'] },
      { name: 'bystander-listed', hosts: [] },
    ],
    midRun: { name: 'product-killed', target: 'survivor', at: 73 },
    otherMove: true,
  },
  'a member restored by hand, which a killed run has removed @long': {
    cluster: { layout: 'systemd', members: 3, spares: 2 },
    faults: [
      { name: 'restored-by-hand', hosts: ['n3'] },
      { name: 'colleagues-run', hosts: [], at: 41 },
      { name: 'address-of-bystander', hosts: ['n2'] },
    ],
  },
  'members that all lose their data, and found an empty cluster @long': {
    cluster: { layout: 'plain', members: 2, spares: 1 },
    faults: [{ name: 'wiped', hosts: ['n1', 'n2'] }],
  },
  'a member that is forced away from its peer @long': {
    cluster: { layout: 'systemd', members: 2, spares: 1 },
    faults: [{ name: 'forced', hosts: ['n1'] }],
  },
  'etcd beneath a disk that is not mounted @long': {
    cluster: { layout: 'plain', members: 3, spares: 1 },
    faults: [{ name: 'mount-missing', hosts: ['n3'] }],
  },
  'a member that the inventory lacks @long': {
    cluster: { layout: 'systemd', members: 3, spares: 1 },
    faults: [{ name: 'left-out', hosts: ['n2'] }],
  },
  'a joiner that is cut off from its peers @long': {
    cluster: { layout: 'plain', members: 3, spares: 1 },
    faults: [{ name: 'gone', hosts: ['n3'] }],
    midRun: { name: 'cut-off', target: 'joiner', at: 35 },
  },
  'a wiped member that was replaced, and returns @long': {
    cluster: { layout: 'systemd', members: 3, spares: 2 },
    faults: [
      { name: 'wiped', hosts: ['n1', 'n3'] },
      { name: 'gone', hosts: ['n1'] },
    ],
    goneReturns: true,
  },
  'members that a forced peer turns away, which the inventory lacks @long': {
    cluster: { layout: 'plain', members: 3, spares: 2 },
    faults: [
      { name: 'forced', hosts: ['n1'] },
      { name: 'left-out', hosts: ['n1'] },
    ],
  },
};

for (const [name, incident] of Object.entries(INCIDENTS)) {
  test(name, async ({ lab }, testInfo) => {
    if (hasKubernetes(incident.cluster.layout)) test.setTimeout(KUBERNETES_TIMEOUT);
    const { failure, writes } = await play(incident, lab, BUILT_COMMAND, testInfo.outputPath('transcript'));
    expect(failure).toBeNull();
    expect(writes.acknowledged).toBeGreaterThan(0);
  });
}

test('a seed always draws the same incident, and any 300 in a row have 20 under Kubernetes', () => {
  for (let from = 1_000_000; from < 1_000_014; from++) {
    const incidents = Array.from({ length: 300 }, (_, index) => drawIncident(from + index));
    expect(incidents[0]).toEqual(drawIncident(from));
    expect(incidents.filter(({ cluster }) => hasKubernetes(cluster.layout)).length).toBeGreaterThanOrEqual(20);
  }
});

test('an incident shrinks to the fault that makes it fail', async () => {
  const incident = INCIDENTS['a rebuild that is killed, and whose journal is lost'];
  const smallest = await shrink(incident, async ({ faults }) => faults.some(({ name }) => name === 'gone'));
  expect(smallest).toEqual({ cluster: incident.cluster, faults: [{ name: 'gone', hosts: ['n2'] }] });
});
