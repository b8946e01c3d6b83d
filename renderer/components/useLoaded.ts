import { useEffect, useEffectEvent, useState } from 'react';
import { toProblem, type Problem } from '../../shared/errors';

/** Neither is there while it loads. */
export type Loaded<Value> = { value?: Value; problem?: Problem };

/** Calls `load` once, and again when `key` changes, and shows the earlier result meanwhile. */
export function useLoaded<Value>(load: () => Promise<Value>, key?: string): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const start = useEffectEvent(() => load());
  useEffect(() => {
    let wanted = true;
    start().then(
      (value) => wanted && setLoaded({ value }),
      (error: unknown) => wanted && setLoaded({ problem: toProblem(error) }),
    );
    return () => void (wanted = false);
  }, [key]);
  return loaded;
}
