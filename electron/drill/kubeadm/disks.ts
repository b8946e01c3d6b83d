import { join } from 'node:path';
import { run, sh } from '../../host';
import { cached } from '../cache';
import type { LabHost } from '../host';
import { buildLabOf, Lab } from '../lab';
import { machine, SLOW, until, type Progress } from '../machine';
import { kubernetesLayer } from './image';

/** containerd's overlays cannot sit on the host's own overlay, so these folders are bound in from the machine. */
const BOUND = ['containerd', 'kubelet'];
const boundFolder = (lab: Lab, name: string): string => join(lab.folder, 'bound', name);

/** Copies a folder, but hard-links containerd's big files, which never change. */
async function clone(from: string, to: string): Promise<void> {
  const script = sh`
    mkdir -p ${to}
    cd ${from}
    big=$(find . -path '*/io.containerd.*' -type f -size +1M ! -name '*.db')
    echo "$big" | tar --xattrs --xattrs-include='*' --anchored --no-wildcards --warning=no-file-ignored -X - -cSf - . |
      tar -C ${to} --numeric-owner --xattrs --xattrs-include='*' -xpf -
    for file in $big; do ln "$file" ${to}/"$file"; done`;
  await run(machine, script, SLOW);
}

/** Adds a host that is still off. `bound` is copied as the start of its containerd and kubelet folders. */
export async function addNode(lab: Lab, name: string, layers: string[], bound: string | null): Promise<LabHost> {
  const folder = boundFolder(lab, name);
  const nspawnFlags = [
    ...['--capability=CAP_NET_ADMIN', '--system-call-filter=keyctl bpf'],
    ...BOUND.map((part) => `--bind=${folder}/${part}:/var/lib/${part}`),
  ];
  const host = await lab.add(name, { layers, nspawnFlags });
  if (bound) await clone(bound, folder);
  await run(
    machine,
    sh`
      mkdir -p ${BOUND.map((part) => join(folder, part))}
      ip netns exec ${host.namespace} sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'`,
  );
  return host;
}

export async function bootNode(host: LabHost): Promise<void> {
  await host.powerOn();
  await until(`containerd on ${host.name}`, () => host.run(sh`systemctl -q is-active containerd`));
}

/** Keeps the disk of a host that is off, as the folders `layer` and `bound`. */
export async function saveNode(lab: Lab, host: LabHost, folder: string): Promise<void> {
  await clone(join(host.folder, 'upper'), join(folder, 'layer'));
  await clone(boundFolder(lab, host.name), join(folder, 'bound'));
}

/** Runs work in a lab of its own, which is not linked. It goes with `owner`, should this process be killed. */
export function inBuildLab(owner: Lab, work: (lab: Lab) => Promise<void>): Promise<void> {
  return Lab.start(buildLabOf(owner.name), { subnet: owner.subnet, skipSync: true }, async (lab) => {
    await work(lab);
    await lab.down();
  });
}

/** The bound folders of a blank node, with the container images loaded. */
export async function blankNode(owner: Lab, progress?: Progress): Promise<string> {
  const layer = await kubernetesLayer(progress);
  return cached('kubernetes-blank', layer, (folder) =>
    inBuildLab(owner, async (lab) => {
      progress?.('Loading the control-plane images');
      const host = await addNode(lab, 'blank', [layer], null);
      await bootNode(host);
      const load = sh`
        for image in /opt/images/*.tar; do ctr -n k8s.io images import "$image"; done
        systemctl stop containerd`;
      await host.run(load, SLOW);
      await clone(boundFolder(lab, host.name), folder);
    }),
  );
}
