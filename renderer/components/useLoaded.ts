import { useEffect, useState } from 'react';
import { toProblem, type Problem } from '../../shared/errors';

export type Loaded<Value> =
  { kind: 'loading' } | { kind: 'failed'; problem: Problem } | { kind: 'loaded'; value: Value };

/** Calls `load` again when it changes, and shows the earlier result meanwhile. */
export function useLoaded<Value>(load: () => Promise<Value>): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({ kind: 'loading' });
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setLoaded({ kind: 'loaded', value }),
      (error: unknown) => wanted && setLoaded({ kind: 'failed', problem: toProblem(error) }),
    );
    return () => void (wanted = false);
  }, [load]);
  return loaded;
}
