import * as z from 'zod';
import { choicesSchema } from './choices';
import { hostEditSchema } from './connection';

const names = z.string().array();
const cluster = z.enum(['main', 'events']);

/** What a run means to do, as far as someone without its journal must know. */
export const intentSchema = z.object({
  title: z.string(),
  /** How the run reached each host that is named below. Another operator's inventory may lack or rename them. */
  hosts: hostEditSchema.array(),
  gone: choicesSchema.shape.gone,
  add: names,
  /** Those of `gone` that were alive. */
  retire: names,
  snapshot: choicesSchema.shape.snapshot,
  /**
   * `staying` were members and are to be again. `source` is the one whose data is replaced, and that then serves alone.
   * `sourceUrls` are its peer URLs, and those of the sources of the unfinished runs that this one took over.
   */
  clusters: z.object({ cluster, staying: names, source: z.string().nullable(), sourceUrls: names }).array(),
  /** The members that this run and earlier ones took out, whose hosts may come back with their old data. */
  former: z.object({ cluster, host: z.string(), peerUrls: names }).array(),
});

export type Intent = z.infer<typeof intentSchema>;

/** The file that a run keeps on each member. It is a stored format: see docs/journal.md. */
export const recordSchema = z.object({
  version: z.literal(1),
  /** Of the copies on different hosts, the highest counts. Operators' clocks may differ, so the time does not. */
  serial: z.int().min(0).max(1e9),
  isOpen: z.boolean(),
  run: z.string(),
  operator: z.string(),
  at: z.iso.datetime(),
  intent: intentSchema,
});

export type RunRecord = z.infer<typeof recordSchema>;
