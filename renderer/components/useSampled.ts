import { useEffect, useRef, useState } from 'react';

/** Follows `value`, but changes at most once in `everyMs`. */
export function useSampled<Value>(value: Value, everyMs: number): Value {
  const [sample, setSample] = useState(value);
  const takenAt = useRef<number>(null);
  useEffect(() => {
    takenAt.current ??= performance.now();
    if (value === sample) return undefined;
    const take = (): void => {
      takenAt.current = performance.now();
      setSample(value);
    };
    const timer = setTimeout(take, takenAt.current + everyMs - performance.now());
    return () => clearTimeout(timer);
  }, [value, sample, everyMs]);
  return sample;
}
