import * as z from 'zod';

/** A host that the operator added, or corrected, in the window. */
export const hostEditSchema = z.object({
  name: z.string().min(1),
  address: z.string().min(1),
  port: z.number().int().min(1).max(65535).nullable(),
  user: z.string().nullable(),
});
export type HostEdit = z.infer<typeof hostEditSchema>;

/** How to find and reach the hosts. Runs and recent clusters remember it, so paths are absolute. */
export const connectOptionsSchema = z.object({
  inventory: z.string().optional(),
  /** One reachable node, from which the rest is discovered. */
  host: z.string().optional(),
  user: z.string().optional(),
  privateKey: z.string().optional(),
  askSudoPassword: z.boolean().optional(),
  /** Each as given to `-e`. */
  extraVars: z.array(z.string()).optional(),
  vaultPasswordFile: z.string().optional(),
  sshConfig: z.string().optional(),
  knownHosts: z.string().optional(),
  acceptNewHostKeys: z.boolean().optional(),
  hostEdits: z.array(hostEditSchema).optional(),
});
export type ConnectOptions = z.infer<typeof connectOptionsSchema>;

export type UnreachableCause =
  | 'no-answer'
  | 'no-route'
  | 'refused'
  | 'name-unknown'
  | 'bastion'
  | 'host-key-unknown'
  | 'host-key-changed'
  | 'login-denied'
  | 'sudo-denied'
  | 'connection-lost'
  | 'ssh-settings'
  // With these three a machine answered, but not one that this name may stand for.
  | 'same-machine'
  | 'other-machine'
  | 'other-cluster';

export interface ReachFailure {
  cause: UnreachableCause;
  message: string;
  advice: string;
}

export interface HostKey {
  host: string;
  address: string;
  type: string;
  fingerprint: string;
}

export type Question =
  | { kind: 'secret' | 'text'; title: string; detail: string }
  /** `code` is shown verbatim, for example a command that would run on this machine. */
  | { kind: 'confirm'; title: string; detail: string; code: string | null }
  | { kind: 'host-keys'; title: string; detail: string; keys: HostKey[] };

/** Resolves to the typed text, to 'yes' for a confirmation, or to null if the operator declines or is absent. */
export type Ask = (question: Question) => Promise<string | null>;
