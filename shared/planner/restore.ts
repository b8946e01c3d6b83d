import type { Case } from './cases';
import type { Draft } from './draft';

export function planRestore(draft: Draft, found: Case, after: string[]): string[] {
  draft.refuse(`No voter of the ${found.cluster.key} cluster has intact data to rebuild from.`);
  return after;
}
