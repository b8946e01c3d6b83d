import * as z from 'zod';

/** What the operator can tell a run that is under way. */
export const runCommandSchema = z.discriminatedUnion('kind', [
  /**
   * Sets the pace from here on. With `step`, it also leaves the pause at that step, by running or retrying it,
   * and is ignored if the run is not paused there.
   */
  z.object({ kind: z.literal('continue'), stepByStep: z.boolean(), step: z.string().nullish() }),
  /** Ends the pass once the steps that are running have ended. */
  z.object({ kind: z.literal('stop') }),
  z.object({ kind: z.literal('skip'), step: z.string(), reason: z.string().trim().min(1) }),
  z.object({ kind: z.literal('note'), text: z.string().trim().min(1) }),
]);
export type RunCommand = z.infer<typeof runCommandSchema>;
