export type LayoutName = 'systemd' | 'plain' | 'kubeadm' | 'kubespray';

export interface Fault {
  /** A key of the table in faults/. */
  name: string;
  hosts: string[];
  /** For a run that is killed: after what percentage of its steps. */
  at?: number;
}

/** Strikes during the operator's first run. Its host is known only once there is a plan. */
export interface MidRunFault {
  /** A key of the table in faults/, or "product-killed". */
  name: string;
  target: 'joiner' | 'survivor';
  /** After what percentage of the steps. */
  at: number;
}

/** All that a seed decides, as plain data. */
export interface Incident {
  /** Members are n1, n2 and so on, and the spares continue the numbering. */
  cluster: { layout: LayoutName; members: number; spares: number };
  /** Applied in this order. */
  faults: Fault[];
  midRun?: MidRunFault;
  /** The operator's journals are deleted after the first run. */
  lostJournal?: boolean;
  /** The operator once takes the last move that is offered, and not the first. */
  otherMove?: boolean;
  /** A gone host is powered on after the recovery. */
  goneReturns?: boolean;
}

export const EXTRAS = ['midRun', 'lostJournal', 'otherMove', 'goneReturns'] as const;

export const hasKubernetes = (layout: LayoutName) => layout === 'kubeadm' || layout === 'kubespray';

export function describe({ cluster, faults, midRun, ...flags }: Incident) {
  return [
    `${cluster.layout} ${cluster.members}+${cluster.spares}:`,
    ...faults.map(({ name, hosts, at }) => `${name}(${at === undefined ? hosts : `${at}%`})`),
    ...(midRun ? [`then ${midRun.name}(${midRun.target}, ${midRun.at}%)`] : []),
    ...Object.keys(flags).filter((flag) => flags[flag]),
  ].join(' ');
}
