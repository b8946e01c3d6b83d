import { useEffect, useState } from 'react';

/** How many of `total` things to draw now. It rises by `perFrame`, because drawing many at once stalls the window. */
export function useGradual(total: number, perFrame: number): number {
  const [drawn, setDrawn] = useState(0);
  const count = Math.min(total, drawn + perFrame);
  useEffect(() => {
    if (count === total) return undefined;
    const frame = requestAnimationFrame(() => setDrawn(count));
    return () => cancelAnimationFrame(frame);
  }, [count, total]);
  return count;
}

/** False in a component's first frame, which may have enough to do. */
export function useAfterFirstFrame(): boolean {
  return useGradual(2, 1) === 2;
}
