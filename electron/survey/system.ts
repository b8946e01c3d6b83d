import { createHash } from 'node:crypto';
import { DISTRIBUTIONS } from '../../shared/distributions';
import { MANIFESTS, USUAL_DATA_DIRS, type SystemFacts } from '../../shared/model';
import { REQUIRED_TOOLS } from '../../shared/queries/tools';
import { parseCertificates, printCertificates } from '../certificates/read';
import { linesOf, readSections, sh } from '../host';
import { parseManifests, printManifests } from '../kubernetes/static-pods';
import type { Shell } from '../ssh/types';

const TOOLS = [...REQUIRED_TOOLS, 'gzip', 'containerd', 'crio', 'ctr', 'crictl', 'kubelet', 'kubeadm', 'kubectl'];

const CA_FILES = sh`${DISTRIBUTIONS.flatMap(({ caFiles }) => caFiles)}`;

/** Containers can share the kernel's boot ID, but not a namespace of processes and the moment that it began. */
export const BOOT = sh`echo $(exec 2>/dev/null
  cat /proc/sys/kernel/random/boot_id && readlink /proc/self/ns/pid && cut -d ' ' -f 22 /proc/1/stat)`;

export async function readSystem(shell: Shell): Promise<Omit<SystemFacts, 'unsupportedLayout'>> {
  const asked = Date.now();
  const seen = await readSections(shell, {
    identity: sh`uname -nm`,
    boot: BOOT,
    installation: sh`cat /etc/machine-id /sys/class/dmi/id/product_uuid 2>/dev/null || true`,
    addresses: sh`ip -o addr show scope global 2>/dev/null || hostname -I`,
    tools: sh`for tool in ${TOOLS}; do ! command -v "$tool" >/dev/null || echo "$tool"; done`,
    space: sh`stat -f -c '%a %S' /var/lib`,
    data: sh`for dir in ${USUAL_DATA_DIRS}; do [ ! -d "$dir/member" ] || echo "$dir"; done`,
    cas: printCertificates(CA_FILES),
    manifests: printManifests(MANIFESTS),
    clock: sh`date +%s`,
  });
  // The host read its clock somewhere between these two moments, nearer the later one, and rounded it down to a second.
  const [earliest, latest, clock] = [asked - 1000, Date.now(), Number(seen.clock) * 1000];
  const [hostname = '', architecture = ''] = seen.identity.split(' ');
  const [blocks = 0, blockBytes = 0] = seen.space.split(' ').map(Number);
  const listed = [...seen.addresses.matchAll(/ inet6? ([^/ ]+)/g)].map(([, address = '']) => address);
  return {
    hostname,
    boot: seen.boot,
    // systemd asks that the machine ID be kept private.
    installation: createHash('sha256').update(`requorum ${seen.installation}`).digest('hex').slice(0, 16),
    architecture,
    addresses: listed.length > 0 ? listed : seen.addresses.split(/\s+/).filter(Boolean),
    clockOffsetMs: clock >= earliest && clock <= latest ? 0 : clock - latest,
    tools: linesOf(seen.tools),
    freeBytes: blocks * blockBytes,
    manifests: parseManifests(seen.manifests),
    leftovers: {
      dataDirs: linesOf(seen.data),
      cas: [...new Set(parseCertificates(seen.cas).map(({ fingerprint }) => fingerprint))],
    },
  };
}
