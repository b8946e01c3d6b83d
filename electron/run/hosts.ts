// Which hosts a pass depends on, and what runs on them.
import { stepsLeft, type RunState } from '../../shared/journal/fold';
import { instanceOf, type Action, type ConnectOptions, type HostEdit, type Instance } from '../../shared/model';
import { etcdsIn } from '../../shared/queries/etcd';

/** Hosts that the run cannot do without. */
export function requiredHosts({ plan, assessment }: RunState): string[] {
  const declaredGone = new Set(plan.steps.filter(({ action }) => action.kind === 'retire').map(({ host }) => host));
  const members = etcdsIn(assessment).map(({ host }) => host);
  const changed = plan.steps.flatMap((step) => (step.optional ? [] : (step.host ?? [])));
  return [...new Set([...members.filter((host) => !declaredGone.has(host)), ...changed])];
}

/** A clean-up needs only the hosts through which it asks the cluster. Its own may be away, and are then skipped. */
export function hostsToResume(state: RunState): string[] {
  if (state.outcome !== 'recovered') return requiredHosts(state);
  const asked = stepsLeft(state).flatMap(({ step: { action } }) =>
    'via' in action ? action.via.host : 'api' in action ? action.api.host : [],
  );
  return [...new Set(asked)];
}

/** The etcd that an action works on. */
export function memberOf(action: Action): Instance | undefined {
  if (action.kind === 'join-control-plane') return action.joiner.etcd?.member;
  return 'member' in action ? action.member : undefined;
}

/** Each etcd that the plan found or sets up, as the last step that has begun on it knows it. */
export function instancesOf({ assessment, steps }: RunState): Instance[] {
  const key = ({ cluster, host }: Instance): string => `${cluster} ${host}`;
  const found = etcdsIn(assessment).map((etcd) => instanceOf(etcd.host, etcd));
  const all = new Map(found.map((instance) => [key(instance), instance]));
  for (const { step, status } of steps.values()) {
    const member = memberOf(step.action);
    if (member && (status !== 'not-started' || !all.has(key(member)))) all.set(key(member), member);
  }
  return [...all.values()];
}

/** The run's hosts as it reached them. */
export function rememberedHosts({ assessment }: RunState): HostEdit[] {
  return assessment.inventory.hosts.map(({ name, address, port, user }) => ({ name, address, port, user }));
}

/** Hosts that were discovered are remembered too, since the first one may be gone by now. */
export function rememberedOptions(state: RunState): ConnectOptions {
  if (state.assessment.inventory.path) return state.connect;
  return { ...state.connect, host: undefined, hostEdits: rememberedHosts(state) };
}
