import { useEffect, useEffectEvent, useState } from 'react';
import { toProblem, type Problem } from '../../shared/errors';

export type Loaded<Value> =
  { kind: 'loading' } | { kind: 'failed'; problem: Problem } | { kind: 'loaded'; value: Value };

/** Calls `load` once, and again when `key` changes, and shows the earlier result meanwhile. */
export function useLoaded<Value>(load: () => Promise<Value>, key?: string): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({ kind: 'loading' });
  const start = useEffectEvent(() => load());
  useEffect(() => {
    let wanted = true;
    start().then(
      (value) => wanted && setLoaded({ kind: 'loaded', value }),
      (error: unknown) => wanted && setLoaded({ kind: 'failed', problem: toProblem(error) }),
    );
    return () => void (wanted = false);
  }, [key]);
  return loaded;
}
