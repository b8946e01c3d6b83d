import type { Instance } from './instance';

/** A CA's certificate and key, and the host that has both. */
export interface Signer {
  host: string;
  certFile: string;
  keyFile: string;
}

/** One certificate to sign again. Its key, subject and names stay. `path` may be a kubeconfig. */
export interface Renewal {
  path: string;
  /** The file by which its own host trusts the signer. */
  ca: string;
  signer: Signer;
  addNames: string[];
  days: number;
}

/** A new key and its certificate. Their host trusts the signer by the signer's own path. */
export interface CertificateRequest {
  certFile: string;
  keyFile: string;
  commonName: string;
  signer: Signer;
}

/** A port, and the file whose certificate it should present. */
export interface Listener {
  url: string;
  path: string;
}

export type CertificateAction =
  | { kind: 'issue-certificates'; host: string; requests: CertificateRequest[]; names: string[] }
  | { kind: 'renew-certificates'; host: string; renewals: Renewal[]; restartsKubelet: boolean }
  | { kind: 'copy-certificates'; host: string; copies: { path: string; from: string }[] }
  | { kind: 'check-served'; host: string; listeners: Listener[] }
  | { kind: 'move-member'; via: Instance; memberId: string; from: string[]; to: string[] };
