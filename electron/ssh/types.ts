import type { Readable } from 'node:stream';
import { RequorumError } from '../../shared/errors';
import type { ReachFailure } from '../../shared/model';

/** How the inventory says to reach a host. It may hold secrets, so it never leaves the privileged side. */
export interface SshTarget {
  name: string;
  address: string;
  port: number | null;
  user: string | null;
  privateKey: string | null;
  password: string | null;
  sudoPassword: string | null;
  /** Arguments for ssh, already split, from `ansible_ssh_common_args` and its kin. */
  sshArguments: string[];
  /** Kubespray's bastion. */
  bastion: SshTarget | null;
  /** From ansible.cfg. */
  defaultPort?: number | null;
  becomeMethod?: string | null;
  /** Finds the file that a relative path among `sshArguments` means. */
  locate?: (path: string) => string;
}

export interface ExecOptions {
  /** The whole command's deadline, or with a stream, the longest time without progress. Default: 30 s. */
  timeoutMs?: number;
  /** A script never sees the end of input that was cut short: it is killed first. */
  stdin?: string | Uint8Array | Readable;
  /** Takes standard output piece by piece, in place of collecting it. A returned promise holds back the rest. */
  onStdout?: (chunk: Buffer) => void | Promise<void>;
}

export interface ExecResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Root on one host. Calls may overlap. */
export interface Shell {
  /**
   * Runs a POSIX shell script as root, in the C locale and a clean environment, with the usual folders on PATH.
   * The script appears on no command line. Rejects with UnreachableError, or with RequorumError at the deadline.
   */
  exec(script: string, options?: ExecOptions): Promise<ExecResult>;
  /** The fleet's, where the shell comes from one. */
  redact?: Fleet['redact'];
}

/** One connection for each host, opened on first use and opened again after it is lost. */
export interface Fleet {
  shell(host: string): Shell;
  /**
   * The text without the passwords and passphrases learned so far, and without what logs give away. All text from a
   * host passes here before it is kept or shown. A shell's failures have been through this already.
   */
  redact(text: string): string;
  /** A declined question is not put again until this is called, as when the operator checks the hosts again. */
  askAgain(): void;
  close(): Promise<void>;
}

export class UnreachableError extends RequorumError {
  constructor(
    readonly host: string,
    readonly failure: ReachFailure,
  ) {
    super('failed', failure.message, failure.advice);
  }
}

/** All that is needed to reach one machine. */
export interface Route {
  name: string;
  hostname: string;
  port: number;
  user: string;
  password: string | null;
  /** Keys that were named for this host. They are offered before the agent's. */
  keyFiles: string[];
  /** The usual keys in ~/.ssh, where none was named. */
  defaultKeyFiles: string[];
  certificateFiles: string[];
  identitiesOnly: boolean;
  agent: string | null;
  hostKeyAlias: string | null;
  /** New keys go into the first. */
  knownHostsFiles: string[];
  hashKnownHosts: boolean;
  connectTimeoutMs: number | null;
  jump: Route | null;
  proxyCommand: string | null;
  /** Where that command was written. */
  proxyOrigin: string | null;
  /** `keyword=value`, for the system's ssh. */
  systemOptions: string[];
}
