import type { Instance } from './instance';

/** An authority's certificate and key, and the host that has both. */
export interface Signer {
  host: string;
  certFile: string;
  keyFile: string;
}

/** One certificate to sign again. Its key, subject and names stay. `path` may be a kubeconfig. */
export interface Renewal {
  path: string;
  /** The file by which its own host trusts the signer. */
  authority: string;
  signer: Signer;
  addNames: string[];
  days: number;
}

/** A port, and the file whose certificate it should present. */
export interface Listener {
  url: string;
  path: string;
}

export type CertificateAction =
  | { kind: 'renew-certificates'; host: string; renewals: Renewal[]; restartsKubelet: boolean }
  | { kind: 'copy-certificates'; host: string; copies: { path: string; from: string }[] }
  | { kind: 'check-served'; host: string; listeners: Listener[] }
  | { kind: 'move-member'; via: Instance; memberId: string; from: string[]; to: string[] };
