import * as z from 'zod';
import { withBrackets } from '../addresses';
import { RequorumError } from '../errors';

/** A file, and the machine that it is on. `host` is null for the operator's own. */
const placeSchema = z.object({ host: z.string().min(1).nullable(), path: z.string().min(1) });
export type Place = z.infer<typeof placeSchema>;

export function parsePlace(text: string): Place {
  const [, ipv6, host = ipv6, path] = /^(?:\[([^\]]+)\]|([^:/\\]+)):(.+)$/.exec(text) ?? [];
  // A single letter before a backslash is a Windows drive, not a host.
  if (!host || !path || /^[a-z]:\\/i.test(text)) {
    throw new RequorumError(
      'input',
      `"${text}" does not say which machine the file is on.`,
      `Write local:${text} for this machine, or HOST:PATH for a host.`,
    );
  }
  return { host: host === 'local' ? null : host, path };
}

export function formatPlace({ host, path }: Place): string {
  return `${withBrackets(host ?? 'local')}:${path}`;
}

/** What only the operator can know. */
export const choicesSchema = z.object({
  /** Hosts that are gone for good. A null replacement removes the host; its own name means reinstalled. */
  gone: z.array(z.object({ host: z.string(), replacement: z.string().nullable() })),
  /** Hosts that become one more member and control plane each. */
  add: z.array(z.string()).optional(),
  /** Live members that leave. Each of `add`, in turn, takes the place of one. */
  retire: z.array(z.string()).optional(),
  confirmOff: z.boolean().optional(),
  keep: z.string().optional(),
  snapshot: placeSchema.optional(),
  acceptDataLoss: z.boolean().optional(),
  endpoint: z.string().optional(),
  kubeconfig: placeSchema.optional(),
  context: z.string().optional(),
  /** The API server's extra certificate names, in place of a list that kubeadm would reject. */
  certSans: z.array(z.string()).optional(),
});
export type Choices = z.infer<typeof choicesSchema>;
