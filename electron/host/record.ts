import { recordSchema, type RunRecord } from '../../shared/model';
import type { Shell } from '../ssh/types';
import { ASIDE_ROOT, EXISTS } from './files';
import { run, sh } from './script';

export const RECORD_FILE = `${ASIDE_ROOT}/record.json`;
const LIMIT_BYTES = 256 * 1024;

/** A record that cannot be understood counts as none, and a plan then assumes the worst of each member that is held. */
export async function readRecord(shell: Shell): Promise<RunRecord | undefined> {
  const text = await run(shell, sh`! ${EXISTS} ${RECORD_FILE} || head -c ${LIMIT_BYTES} ${RECORD_FILE}`);
  try {
    return recordSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
