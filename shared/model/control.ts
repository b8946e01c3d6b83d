import { z } from 'zod';

/** What the operator can tell a run that is under way. */
export const runCommandSchema = z.discriminatedUnion('kind', [
  /** Leaves a pause: runs the next step, or retries the failed one. Also sets the pace from here on. */
  z.object({ kind: z.literal('continue'), stepByStep: z.boolean() }),
  /** Ends the sitting once the steps that are running have ended. */
  z.object({ kind: z.literal('stop') }),
  z.object({ kind: z.literal('skip'), step: z.string(), reason: z.string().trim().min(1) }),
  z.object({ kind: z.literal('note'), text: z.string().trim().min(1) }),
]);
export type RunCommand = z.infer<typeof runCommandSchema>;
