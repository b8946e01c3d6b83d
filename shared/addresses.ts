// Network addresses, and the URLs that hold them.

/** The name or address in a URL, without the brackets of IPv6. */
export function addressIn(url: string): string {
  const [, bracketed, plain] = /^\w+:\/\/(?:\[(.+)\]|([^:/]+))/.exec(url) ?? [];
  return bracketed ?? plain ?? '';
}

export function withAddress(url: string, address: string): string {
  const host = address.includes(':') ? `[${address}]` : address;
  return url.replace(/^(\w+:\/\/)(?:\[.+\]|[^:/]+)/, (_, scheme: string) => scheme + host);
}

export function isLoopback(address: string): boolean {
  return address === 'localhost' || address === '::1' || address.startsWith('127.');
}

export function isWildcard(address: string): boolean {
  return address === '0.0.0.0' || address === '::';
}

export function isIpAddress(address: string): boolean {
  return address.includes(':') || /^\d+(\.\d+){3}$/.test(address);
}

/** One spelling for each name or address. IPv6 has many. */
export function canonicalAddress(address: string): string {
  try {
    return address.includes(':') ? new URL(`https://[${address}]`).hostname.slice(1, -1) : address.toLowerCase();
  } catch {
    return address;
  }
}
