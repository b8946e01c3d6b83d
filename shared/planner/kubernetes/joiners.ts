import { join } from 'shlex';
import { addressIn } from '../../addresses';
import { DISCOVERY_FILE, type ApiServer, type HostFacts, type Joiner } from '../../model';
import { factsOf, instanceOn } from '../../queries/etcd';
import { hasStackedEtcd, type ControlPlane } from '../../queries/kubernetes/nodes';
import { listOf } from '../../words';
import type { Draft } from '../draft';
import { chooseAddress, rehost } from '../new-members';
import { whyUnusable } from '../replacements';
import { discoveryStep } from './discovery';
import { isMember, type GoneHost, type Topology } from './topology';

/** From this minor version on, kubeadm adds a stacked member as a learner. */
const LEARNERS_SINCE = 29;

const minorOf = (version: string | null): number => Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1] ?? NaN);

export interface Replacements {
  /** Replacements that Requorum joins, by the name of the host that each replaces. */
  joiners: Map<string, Joiner>;
  /** Replacements that are left to Kubespray, each with the reason. */
  leftToKubespray: { host: string; gone: string; why: string }[];
}

export function classifyReplacements(draft: Draft, topology: Topology, donor: ControlPlane): Replacements {
  const replacements: Replacements = { joiners: new Map(), leftToKubespray: [] };
  const vacancies = topology.added.map((name) => ({ name, replacement: name, addresses: [], hadControlPlane: true }));
  for (const gone of [...topology.gone, ...vacancies]) {
    const host = gone.replacement;
    if (host === null || topology.survivors.some((survivor) => survivor.host === host)) continue;
    if (!gone.hadControlPlane && isMember(draft, gone.name)) continue;
    const facts = factsOf(draft.assessment, host);
    // The etcd planner has said all this already about a member's replacement.
    const objection = isMember(draft, gone.name) ? null : (whyUnusable(facts) ?? objectionTo(draft, facts, donor));
    if (objection) draft.refuse(`${host} cannot ${host === gone.name ? 'join' : `replace ${gone.name}`}: ${objection}`);
    if (!facts?.system) continue;
    const why = whyHandOver(draft, facts, gone, donor);
    if (why) replacements.leftToKubespray.push({ host, gone: gone.name, why });
    else replacements.joiners.set(gone.name, toJoiner(draft, facts, donor));
  }
  return replacements;
}

function objectionTo({ assessment }: Draft, facts: HostFacts | undefined, donor: ControlPlane): string | null {
  if (!facts?.system) return null;
  const others = assessment.hosts.filter(
    (other) => other !== facts && (other.name === donor.host || other.etcd.length > 0),
  );
  const trusted = others.flatMap(({ system }) => system?.leftovers.cas ?? []);
  const isForeign = facts.system.leftovers.cas.some((fingerprint) => !trusted.includes(fingerprint));
  return isForeign ? "it holds another cluster's keys. Choose a blank host." : null;
}

function whyHandOver(draft: Draft, facts: HostFacts, gone: GoneHost, donor: ControlPlane): string | null {
  const { missing = [], kubeadm = null } = facts.nodeSoftware ?? {};
  if (!gone.hadControlPlane) return 'Requorum joins control-plane hosts only';
  if (facts.kubernetes?.nodeName && !facts.kubernetes.isControlPlane) return 'it is a worker, with pods of its own';
  if (missing.length > 0) return `it lacks ${listOf(missing)}`;
  const [own, wanted] = [minorOf(kubeadm), minorOf(donor.version)];
  if (own > 0 && wanted > 0 && own !== wanted)
    return `its kubeadm is ${kubeadm}, and the cluster runs ${donor.version}`;
  const addsVoter = own < LEARNERS_SINCE && hasStackedEtcd(draft.assessment, donor.host);
  return addsVoter ? `kubeadm ${kubeadm} would add its etcd as a voter before it runs` : null;
}

function toJoiner(draft: Draft, facts: HostFacts, donor: ControlPlane): Joiner {
  const host = facts.name;
  const entry = draft.assessment.inventory.hosts.find(({ name }) => name === host);
  const address = entry ? chooseAddress(draft, entry, addressIn(donor.url)) : host;
  // Kubespray names a Node as the inventory does, and plain kubeadm as the host does.
  const nodeName = (donor.configuration === null ? (facts.system?.hostname ?? host) : host).toLowerCase();
  if (draft.assessment.hosts.some((other) => other !== facts && other.kubernetes?.nodeName === nodeName)) {
    draft.refuse(`${host} would join as the Node ${nodeName}, which another host is. Give it a host name of its own.`);
  }
  const via = hasStackedEtcd(draft.assessment, donor.host)
    ? instanceOn(draft.assessment, 'main', donor.host)
    : undefined;
  const member = via && { ...via, host, settings: rehost(via, { host, name: nodeName }, address, address) };
  const etcd = via && member ? { member, via } : null;
  return { host, nodeName, address, runsWorkloads: entry?.roles.includes('worker') ?? false, etcd };
}

/** Stacked members join one at a time, since etcd takes one learner. Others join side by side. */
export function planJoins(draft: Draft, api: ApiServer, { joiners }: Replacements, after: string[]): string[] {
  let lastMember: string[] = [];
  return [...joiners.values()].flatMap((joiner) => {
    const { host, etcd } = joiner;
    if (draft.choices.add.includes(host)) draft.act('repair', `add ${listOf(draft.choices.add)}`);
    const discoverable = draft.change(discoveryStep(api, { host, path: DISCOVERY_FILE, validate: [] }, after));
    const joined = draft.change({
      id: `kubernetes/join/${host}`,
      host,
      title: 'Join the control plane with kubeadm',
      why:
        `It gets the keys, the encryption configuration and every mounted file from ${api.host}.` +
        (etcd ? ' kubeadm adds its etcd as a learner, and promotes it once it has the data.' : '') +
        ' A join that fails is cleaned up, and its token is always revoked.',
      after: [...discoverable, ...lastMember],
      action: { kind: 'join-control-plane', api, joiner },
      undo: `Its Node${etcd ? ' and its member are' : ' is'} removed, and its files are set aside.`,
    });
    const { result } = draft.recoveries[0] ?? {};
    if (etcd && result) {
      lastMember = joined;
      // A join that broke off may have left it a member.
      result.members = [...result.members.filter((member) => member.host !== host), etcd.member];
    }
    return joined;
  });
}

/** Requorum installs no software, so it restores service without these hosts and says how to add them. */
export function leaveToKubespray(draft: Draft, { leftToKubespray }: Replacements, donor: ControlPlane): void {
  const { inventory } = draft.assessment;
  for (const { host, gone, why } of leftToKubespray) {
    draft.risk(`${host} will not be joined to Kubernetes, because ${why}. Service is restored without it.`);
    const text = `Take over the corrected inventory, then run Kubespray to add ${host}${host === gone ? '' : ` in place of ${gone}`}, because ${why}.`;
    const command = inventory.path && join(['ansible-playbook', '-i', inventory.path, '--become', 'cluster.yml']);
    draft.leaveUndone(host, text, command);
    if (!hasStackedEtcd(draft.assessment, donor.host)) continue;
    for (const outline of draft.plan.after) outline.members = outline.members.filter((member) => member.host !== host);
  }
}
