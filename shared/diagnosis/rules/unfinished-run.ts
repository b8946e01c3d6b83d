import { formatPlace, type Intent, type Observation } from '../../model';
import { etcdsIn, hostsOf } from '../../queries/etcd';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import { arrivalsOf, leftOutOf, mayHaveGoneOn, recordIn } from '../../queries/record';
import { agree, listOf } from '../../words';
import type { Rule, Sign } from '../rule';
import { leftoverData } from './leftover-data';
import { membersUnseen } from './members-unseen';
import { stuckLearner } from './stuck-learner';

function tracesOf(observation: Observation): Sign[] {
  const held = etcdsIn(observation).filter(({ held }) => held);
  return [
    ...held.map(({ host, isSwapped, setAsideIn, membership }) => {
      if (setAsideIn) return { host, text: `etcd is kept stopped, and its data is set aside in ${setAsideIn}.` };
      if (isSwapped) return { host, text: 'etcd is kept stopped, with the new data in place.' };
      return {
        host,
        text: membership ? 'etcd is kept stopped, with its own data.' : 'etcd is installed, and has not joined.',
      };
    }),
    ...controlPlanesIn(observation).flatMap(({ host, held }) =>
      held ? { host, text: 'The control plane is kept stopped.' } : [],
    ),
  ];
}

function hostsMissing(observation: Observation, intent: Intent): string[] {
  const arriving = arrivalsOf(intent);
  return observation.clusters.flatMap((cluster) => [
    ...leftOutOf(observation, cluster),
    ...arriving.filter((host) => !hostsOf(cluster.members).includes(host)),
  ]);
}

function waysOn(observation: Observation, { clusters, snapshot, retire }: Intent): string {
  const unseen = observation.clusters.flatMap((cluster) => mayHaveGoneOn(observation, cluster));
  if (unseen.length > 0) {
    return `Bring ${listOf(unseen)} back if you can: the run may have started the new cluster there. Otherwise a new plan rebuilds from the others.`;
  }
  const [main] = observation.clusters;
  const retiring = retire.filter((host) => main && hostsOf(main.members).includes(host));
  if (retiring.length > 0)
    return `A new plan goes on from here. Retire ${listOf(retiring)} again if that is still meant.`;
  const source = clusters.find(({ cluster }) => cluster === 'main')?.source;
  const old =
    main &&
    etcdsIn(observation, 'main').find(
      ({ host, membership }) => membership && leftOutOf(observation, main).includes(host),
    );
  if (source && old) return `A new plan finishes it. To go back to the old data, keep that of ${old.host}.`;
  const isUndecided = snapshot && !etcdsIn(observation).some(({ isSwapped }) => isSwapped) && main?.quorum !== 'held';
  return isUndecided
    ? `A new plan goes on from the members' own data. To finish the restore, choose ${formatPlace(snapshot)} again.`
    : 'A new plan goes on from here.';
}

export const unfinishedRun: Rule<'unfinished-run'> = {
  id: 'unfinished-run',
  find(observation) {
    const record = recordIn(observation);
    if (!record?.isOpen) return [];
    const { run, operator, intent } = record;
    const missing = [...new Set(hostsMissing(observation, intent))];
    const traces = tracesOf(observation);
    return {
      severity: 'problem',
      hosts: hostsOf(etcdsIn(observation).filter(({ held, membership }) => held && membership)),
      summary: `Run ${run} by ${operator}, "${intent.title}", has not finished.`,
      evidence: [
        {
          host: null,
          text: 'The hosts say so in /var/lib/requorum/record.json. If it is still under way, it holds their locks.',
        },
        ...traces,
        ...(missing.length > 0
          ? [{ host: null, text: `${listOf(missing)} ${agree(missing, 'has', 'have')} yet to join.` }]
          : []),
      ],
      repair: waysOn(observation, intent),
    };
  },
  takesHostsDown: true,
  explains: (symptom, cause) =>
    (symptom.rule === membersUnseen && symptom.severity !== 'critical') ||
    symptom.rule === stuckLearner ||
    (symptom.rule === leftoverData && symptom.hosts.every((host) => cause.hosts.includes(host))),
};
