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
