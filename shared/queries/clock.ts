import type { CertificateFacts, HostFacts, Observation } from '../model';

export const DAY_MS = 86_400_000;
/** Well above the error of a reading over SSH, and short enough for a new certificate to become valid in a wait. */
export const SKEW_MS = 30_000;
export const WARNING_DAYS = 30;
export const SET_CLOCK = 'timedatectl set-ntp true; chronyc makestep || systemctl restart systemd-timesyncd';

/** It runs etcd or an API server. */
export function isCore({ etcd, kubernetes }: HostFacts): boolean {
  return etcd.length > 0 || kubernetes?.isControlPlane === true;
}

export function offsetOf({ system }: HostFacts): number {
  return system?.clockOffsetMs ?? 0;
}

/** The cluster's time minus the operator's. The operator's clock has one vote, and wins a tie. */
export function clusterOffset({ hosts }: Pick<Observation, 'hosts'>): number {
  const offsets = hosts.filter(isCore).map(offsetOf);
  const votes = (offset: number): number => [0, ...offsets].filter((one) => Math.abs(one - offset) <= SKEW_MS).length;
  return [...offsets].sort((a, b) => votes(b) - votes(a) || Math.abs(a) - Math.abs(b))[0] ?? 0;
}

/** `invalid` is expired, or not valid yet. */
export type Validity = 'valid' | 'expiring' | 'invalid';

export function validityOf(
  { notBefore, notAfter }: Pick<CertificateFacts, 'notBefore' | 'notAfter'>,
  now: number,
  warningMs = WARNING_DAYS * DAY_MS,
): Validity {
  const left = Date.parse(notAfter) - now;
  if (left < 0 || Date.parse(notBefore) > now + SKEW_MS) return 'invalid';
  return left < warningMs ? 'expiring' : 'valid';
}
