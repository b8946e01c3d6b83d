import { useMemo } from 'react';
import type { Assessment, EtcdCluster, HostFacts, Inventory, InventoryHost } from '../../shared/model';
import type { Indicator } from '../components/Status';
import { hostIndicators, hungIndicator } from '../components/indicators';
import { shownRun, useWizard } from '../state/store';
import { asUnseen, isOutdated } from './seen';

export interface HostView {
  lead: InventoryHost;
  facts: HostFacts | undefined;
  indicator: Indicator;
}

/** The cluster that the current screen is about. */
export interface ClusterView {
  inventory: Inventory;
  /** Null until the first diagnosis is complete. */
  assessment: Assessment | null;
  hosts: ReadonlyMap<string, HostView>;
  /** In a run these are live, while the rest is from before it. */
  clusters: EtcdCluster[];
  inRun: boolean;
}

export function useClusterView(): ClusterView | null {
  const inRun = useWizard((state) => shownRun(state) !== null);
  const assessment = useWizard((state) => shownRun(state)?.assessment ?? state.session.assessment);
  const inventory = useWizard((state) => assessment?.inventory ?? state.session.inventory);
  const liveClusters = useWizard((state) => shownRun(state)?.clusters);
  const outdated = useWizard((state) => {
    const run = shownRun(state);
    return run !== null && isOutdated(run);
  });
  const answered = useWizard((state) => (assessment ? null : state.hosts));
  return useMemo(() => {
    if (!inventory) return null;
    const clusters = (outdated ? liveClusters?.map(asUnseen) : liveClusters) ?? assessment?.clusters ?? [];
    return { inventory, assessment, clusters, inRun, hosts: hostViews(inventory, assessment, answered) };
  }, [inventory, assessment, answered, liveClusters, outdated, inRun]);
}

function hostViews(
  inventory: Inventory,
  assessment: Assessment | null,
  answered: ReadonlyMap<string, HostFacts> | null,
): Map<string, HostView> {
  const seen = answered ?? new Map(assessment?.hosts.map((facts) => [facts.name, facts]));
  const states = new Map(assessment?.states.map(({ name, state }) => [name, state]));
  return new Map(
    inventory.hosts.map((lead) => {
      const facts = seen.get(lead.name);
      const heard = facts?.failure ? 'unreachable' : facts?.system ? 'answered' : 'unknown';
      const early = facts ? heard : assessment ? 'unknown' : 'waiting';
      const isHung = facts?.etcd.some(({ process }) => process === 'hung');
      const indicator = isHung ? hungIndicator : hostIndicators[states.get(lead.name) ?? early];
      return [lead.name, { lead, facts, indicator }];
    }),
  );
}

export function rolesOf({ roles }: InventoryHost): string {
  return roles.map((role) => role.replace('-', ' ')).join(', ');
}

export function describe(lead: InventoryHost): string {
  return [rolesOf(lead), lead.address].filter(Boolean).join(' · ');
}

export function matchesHost({ lead, indicator }: HostView, search: string): boolean {
  return `${lead.name} ${lead.address} ${rolesOf(lead)} ${indicator.label}`
    .toLowerCase()
    .includes(search.toLowerCase());
}
