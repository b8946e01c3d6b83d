// Network addresses, and the URLs that hold them.
import ipaddr from 'ipaddr.js';

/** The name or address in a URL, without the brackets of IPv6. */
export function addressIn(url: string): string {
  const [, ipv6, other] = /^\w+:\/\/(?:\[(.+)\]|([^:/]+))/.exec(url) ?? [];
  return ipv6 ?? other ?? '';
}

/** As it stands before a port: an IPv6 address gets brackets. */
export function withBrackets(address: string): string {
  return address.includes(':') ? `[${address}]` : address;
}

export function withAddress(url: string, address: string): string {
  return url.replace(/^(\w+:\/\/)(?:\[.+\]|[^:/]+)/, (_, scheme: string) => scheme + withBrackets(address));
}

export function isLoopback(address: string): boolean {
  return address === 'localhost' || address === '::1' || (address.startsWith('127.') && isIpAddress(address));
}

export function isWildcard(address: string): boolean {
  return address === '0.0.0.0' || address === '::';
}

/** As in Go, "1" and "0x7f.1" are names, though ipaddr.js and the C library read them as addresses. */
export function isIpAddress(address: string): boolean {
  if (!address.includes(':')) return ipaddr.IPv4.isValidFourPartDecimal(address);
  // ipaddr.js refuses a zone such as %br-0.
  return ipaddr.IPv6.isValid(address.replace(/%.*/, ''));
}

/** One spelling for each name or address. IPv6 has many. ipaddr.js would turn ::192.0.2.1 into another address. */
export function canonicalAddress(address: string): string {
  try {
    return address.includes(':') ? new URL(`https://[${address}]`).hostname.slice(1, -1) : address.toLowerCase();
  } catch {
    return address;
  }
}

/** Kubernetes lets every number in an address have leading zeros, and does not read them as octal. */
export function withoutLeadingZeros(address: string): string {
  return address.replace(/(?<=^|[:.])0+(?=[\da-f])/g, '');
}
