import { addressIn, isLoopback, withAddress, withBrackets } from '../../addresses';
import type { AddressHolder, FileDiff, Move, Moves } from '../../model';

export type Purpose = 'endpoint' | 'etcd' | 'apiServers';

const ADDRESS = String.raw`\[[\da-fA-F:.]+\]|[\w.-]+`;
/** Each pattern has the groups: what comes before, the address or list, and what comes after. */
const ENDPOINT = new RegExp(
  String.raw`^(\s*"?(?:server|controlPlaneEndpoint|apiServerEndpoint)"?:\s+["']?(?:https://)?)((?:${ADDRESS})(?::\d+)?)(.*)$`,
  's',
);
const ETCD_FLAG = /^(\s*- +["']?--etcd-servers(?:-overrides)?=)([^\s"']+)(.*)$/s;
/** kubeadm's configuration gives `etcd-servers-overrides` as a value of its own. */
const ETCD_OVERRIDE = /^(\s*(?:- )?(?:value|etcd-servers-overrides): +["']?)([\w./-]+#https?:[^\s"']+)(.*)$/s;
const ETCD_ITEM = /^(\s*- +["']?)(https?:\/\/[^\s"'/]+:\d+)(["']?\s*(?:#.*)?)$/s;
/** nginx has "server ADDRESS:PORT;", and haproxy "server NAME ADDRESS:PORT check". */
const UPSTREAM = new RegExp(String.raw`^(\s*server\s+(?:[\w.-]+\s+)?)(${ADDRESS})(:\d+(?:[\s;].*)?)$`, 's');
const URL = /https?:\/\/[^,;]+/g;

export function withPort(address: string, port: string): string {
  return `${withBrackets(address)}:${port}`;
}

export function portIn(url: string): string {
  return /:(\d+)(\/|$)/.exec(url)?.[1] ?? '443';
}

/** The address in "address", "address:port" or "[address]:port". */
export function withoutPort(hostPart: string): string {
  return addressIn(`https://${hostPart}`).toLowerCase();
}

/** The addresses that a line holds, and what they are used for. */
export function addressesIn(line: string): { purpose: Purpose; addresses: string[] } | null {
  const endpoint = ENDPOINT.exec(line)?.[2];
  if (endpoint) return { purpose: 'endpoint', addresses: [withoutPort(endpoint)] };
  const upstream = UPSTREAM.exec(line)?.[2];
  if (upstream) return { purpose: 'apiServers', addresses: [withoutPort(upstream)] };
  const urls = (ETCD_FLAG.exec(line) ?? ETCD_OVERRIDE.exec(line) ?? ETCD_ITEM.exec(line))?.[2]?.match(URL);
  return urls ? { purpose: 'etcd', addresses: urls.map((url) => addressIn(url).toLowerCase()) } : null;
}

/** Keeps only the lines that hold addresses, so that no secret in the text goes with it. */
export function toHolder(path: string, text: string): AddressHolder {
  return { path, lines: text.split(/\r?\n/).filter((line) => addressesIn(line) !== null) };
}

export function heldBy({ lines }: AddressHolder, purpose: Purpose): string[] {
  return lines.map(addressesIn).flatMap((found) => (found?.purpose === purpose ? found.addresses : []));
}

/** The first `controlPlaneEndpoint` that other hosts can use, as a URL. */
export function configuredEndpoint(lines: string[]): string | null {
  const values = lines.flatMap((line) => (line.includes('controlPlaneEndpoint') && ENDPOINT.exec(line)?.[2]) || []);
  const value = values.find((one) => !isLoopback(withoutPort(one)));
  return value ? `https://${value}${/:\d+$/.test(value) ? '' : ':6443'}` : null;
}

/** Whether a text of any format has one of these IP addresses, and not only a longer one that contains it. */
export function mentions(text: string, addresses: string[]): boolean {
  const lower = text.toLowerCase();
  const found = new Set([...(lower.match(/\d+(?:\.\d+)*/g) ?? []), ...(lower.match(/[\da-f:]+/g) ?? [])]);
  return addresses.some((address) => found.has(address));
}

/** The address that takes this one's place: itself if it stays, or null if it goes or is in the list already. */
function successor(address: string, moves: Move[], listed: string[]): Move['to'] | 'stays' {
  const move = moves.find(({ from }) => from.includes(address.toLowerCase()));
  if (!move || move.to?.address === address) return 'stays';
  return move.to && !listed.includes(move.to.address) ? move.to : null;
}

/** The hosts that a list lacks, each with the address of the entry that its own is modelled on. */
function additionsTo(listed: string[], moves: Move[]): { to: NonNullable<Move['to']>; model: string }[] {
  return moves.flatMap(({ to, beside }) => {
    const model = listed.findLast((address) => beside?.includes(address));
    return to && model && !listed.includes(to.address) ? { to, model } : [];
  });
}

function rewriteUrls(list: string, separator: string, moves: Move[]): string {
  const urls = list.split(separator);
  const rewritten = urls.flatMap((url) => {
    const next = successor(addressIn(url), moves, urls.map(addressIn));
    if (next === 'stays') return url;
    return next ? withAddress(url, next.address) : [];
  });
  for (const { to, model } of additionsTo(rewritten.map(addressIn), moves)) {
    rewritten.push(withAddress(rewritten.find((url) => addressIn(url) === model) ?? '', to.address));
  }
  // A list with no entry would keep the API server from starting at all.
  return rewritten.length > 0 ? rewritten.join(separator) : list;
}

function rewriteEtcdList(list: string, moves: Move[]): string {
  if (!list.includes('#')) return rewriteUrls(list, ',', moves);
  return list.replace(/(?<=#)[^,]+/g, (urls) => rewriteUrls(urls, ';', moves));
}

/** The line as it should be, with any that are to follow it, or null if it should go. `listed` has the addresses of the lists that span lines. */
function rewriteLine(line: string, moves: Moves, listed: Record<'etcd' | 'apiServers', string[]>): string | null {
  const match = (pattern: RegExp): string[] | undefined => pattern.exec(line)?.slice(1);
  const endpoint = match(ENDPOINT);
  const list = match(ETCD_FLAG) ?? match(ETCD_OVERRIDE);
  const item = match(ETCD_ITEM);
  const [before = '', value, after = ''] = endpoint ?? list ?? item ?? match(UPSTREAM) ?? [];
  if (value === undefined) return line;
  if (endpoint) {
    if (!moves.endpoint?.from.includes(withoutPort(value))) return line;
    // Unquoted, an IPv6 address in brackets would read as a YAML list.
    const needsQuotes = moves.endpoint.to.startsWith('[') && before.endsWith(' ');
    return before + (needsQuotes ? `"${moves.endpoint.to}"` : moves.endpoint.to) + after;
  }
  if (list) return before + rewriteEtcdList(value, moves.etcd) + after;

  const purpose = item ? 'etcd' : 'apiServers';
  const address = item ? addressIn(value) : withoutPort(value);
  const lineFor = (to: NonNullable<Move['to']>): string =>
    item
      ? before + withAddress(value, to.address) + after
      : before.replace(/(?<=server\s+)[\w.-]+/, () => to.name) + withPort(to.address, after.slice(1));
  const next = successor(address, moves[purpose], listed[purpose]);
  if (next === 'stays') {
    const added = additionsTo(listed[purpose], moves[purpose]).filter(({ model }) => model === address);
    return [line, ...added.map(({ to }) => lineFor(to))].join('\n');
  }
  if (next === null) {
    const isLast = listed[purpose].every((other) => successor(other, moves[purpose], listed[purpose]) === null);
    return isLast ? line : null;
  }
  return lineFor(next);
}

function rewriteLines(lines: string[], moves: Moves): (string | null)[] {
  const holder = { path: '', lines: lines.filter((line) => !ETCD_FLAG.test(line) && !ETCD_OVERRIDE.test(line)) };
  const listed = { etcd: heldBy(holder, 'etcd'), apiServers: heldBy(holder, 'apiServers') };
  return lines.map((line) => rewriteLine(line, moves, listed));
}

/** Rewrites the addresses in a kubeconfig, a manifest, a kubeadm file or a proxy's. All else stays, byte for byte. */
export function readdress(text: string, moves: Moves): string {
  return rewriteLines(text.split('\n'), moves)
    .filter((line) => line !== null)
    .join('\n');
}

/** What `readdress` would change in each holder. Those with no change are left out. */
export function diffsFor(holders: AddressHolder[], moves: Moves): FileDiff[] {
  return holders.flatMap(({ path, lines }) => {
    const changed = rewriteLines(lines, moves).flatMap((line, index) => {
      const now = line?.split('\n') ?? [];
      const added = now.filter((one) => one !== lines[index]).map((one) => `+${one}`);
      return now[0] === lines[index] ? added : [`-${lines[index]}`, ...added];
    });
    return changed.length > 0 ? { path, lines: changed } : [];
  });
}
