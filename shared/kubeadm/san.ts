import { isIpAddress, withoutLeadingZeros } from '../addresses';
import type { Inventory, Source } from '../model';

const MAX_LENGTH = 253;
const LABEL = /^[a-z\d]([-a-z\d]*[a-z\d])?$/;
const DOMAIN_VARIABLES = ['cluster_name', 'dns_domain'];

/** A name that kubeadm rejects in `apiServer.certSANs`. */
export interface BadSan {
  name: string;
  /** Completes the sentence "The name …". */
  problem: string;
  /** Where it comes from, each as a sentence. Empty if it was written straight into the configuration. */
  sources: { host: string | null; text: string }[];
  /** What was probably meant. Empty where that cannot be told. */
  corrected: string[];
}

interface HostNames {
  name: string;
  /** The text of its /etc/hosts. */
  hostsFile: string;
}

/** kubeadm puts the API server's names in lower case first. Go, unlike JavaScript, makes a plain i of İ. */
export function normalSan(name: string): string {
  return name.replaceAll('İ', 'i').toLowerCase();
}

/** Whether kubeadm accepts it in `apiServer.certSANs`. IPv4 addresses pass as DNS names do. */
export function isValidSan(written: string): boolean {
  const name = normalSan(written);
  if (name.includes(':')) return /^[\da-f:.]+$/.test(name) && isIpAddress(withoutLeadingZeros(name));
  const labels = name.replace(/^\*\./, '').split('.');
  return name.length <= MAX_LENGTH && labels.every((label) => LABEL.test(label));
}

function problemWith(written: string): string {
  const name = normalSan(written);
  const stray = /[^a-z\d.*-]/u.exec(name)?.[0];
  if (!name) return 'is empty';
  if (/^[\da-f.]*:[\da-f.]*:[\da-f.:]*$/.test(name)) return 'is not a valid IPv6 address';
  if (stray) return `contains ${JSON.stringify(stray)}, where only letters, digits, "-" and "." may stand`;
  if (name.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  if (name.replace(/^\*\./, '').includes('*')) return 'has a "*" that is not its whole first label';
  return 'has a label that is empty, or that starts or ends with "-"';
}

function corrections(name: string): string[] {
  if (isValidSan(name)) return [name];
  // The pieces of an unrendered template are no names.
  if (/[{}$]/.test(name) || name.length > 100 * MAX_LENGTH) return [];
  const pieces = name.split(/[\s,;'"]+/).map((piece) => {
    const address = piece.replace(/^https?:\/\//i, '').replace(/\/$/, '');
    const host = /^\[(.*)\](?::\d+)?$/.exec(address)?.[1] ?? address.replace(/^([^:]*):\d+$/, '$1');
    return host.replaceAll('_', '-').replace(/\.$/, '');
  });
  return pieces.filter(isValidSan);
}

/** The list with each bad name corrected or left out. Good names keep their spelling and order. */
export function correctedSans(names: readonly string[]): string[] {
  return [...new Set(names.flatMap(corrections))];
}

/** The names that the next Kubespray run would take from the inventory's variables. */
export function inventorySans({ certificateNames }: Inventory): string[] {
  const overridden = certificateNames.some(({ variable }) => variable === 'dns_domain') ? 'cluster_name' : null;
  return certificateNames
    .filter(({ variable, value }) => value !== '' && variable !== overridden)
    .map(({ variable, value }) => (DOMAIN_VARIABLES.includes(variable) ? `kubernetes.default.svc.${value}` : value));
}

export function findBadSans(names: readonly string[], inventory: Inventory, hosts: readonly HostNames[]): BadSan[] {
  return [...new Set(names)]
    .filter((name) => !isValidSan(name))
    .map((name) => ({
      name,
      problem: problemWith(name),
      sources: [
        ...inventorySources(normalSan(name), inventory),
        ...hosts.flatMap((host) => hostSources(normalSan(name), host)),
      ],
      corrected: corrections(name),
    }));
}

function inventorySources(name: string, { certificateNames, hosts }: Inventory): BadSan['sources'] {
  const where = (source: Source | null | undefined): string =>
    source ? `, in ${source.file}, line ${source.line}` : '';
  const fromVariables = certificateNames.flatMap(({ variable, value, source }) => {
    const isWhole = name === normalSan(value);
    // A good domain is not to blame for a bad name under it.
    const isDomain = DOMAIN_VARIABLES.includes(variable) && !isValidSan(value) && name.endsWith(`.${normalSan(value)}`);
    if (!isWhole && !isDomain) return [];
    const relation = isWhole ? 'It comes from' : `Its ending ${JSON.stringify(value)} comes from`;
    return [{ host: null, text: `${relation} the variable ${variable}${where(source)}.` }];
  });
  const fromHosts = hosts
    .filter((host) => normalSan(host.name) === name)
    .map((host) => ({ host: host.name, text: `It is this host's name in the inventory${where(host.sources.name)}.` }));
  return [...fromVariables, ...fromHosts];
}

/** A host's FQDN is the first name on the line of /etc/hosts that lists the host. */
function hostSources(name: string, { name: host, hostsFile }: HostNames): BadSan['sources'] {
  const lines = hostsFile.split('\n').map((line) => line.replace(/#.*/s, '').trim().split(/\s+/));
  const index = lines.findIndex(([, ...names]) => names.some((listed) => normalSan(listed) === name));
  const line = lines[index];
  if (!line) return [];
  const role = normalSan(line[1] ?? '') === name ? 'the first name, and so the FQDN,' : 'a name';
  return [{ host, text: `It is ${role} on line ${index + 1} of ${host}:/etc/hosts: ${line.join(' ')}` }];
}
