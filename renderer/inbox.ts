/** Parsing this much takes a few milliseconds, which leaves the rest of a frame for drawing. */
const CHARACTERS_PER_FRAME = 250_000;
/** A window that is hidden or covered gets no frames. */
const LONGEST_WAIT_MS = 100;

/** Passes texts on in order, one helping a frame, so that no flood of them can stall the window. */
export function paced(take: (text: string) => void): (text: string) => void {
  const waiting: string[] = [];
  let next: { frame: number; timer: number } | null = null;

  const serve = (): void => {
    if (next) {
      cancelAnimationFrame(next.frame);
      clearTimeout(next.timer);
    }
    next =
      waiting.length > 0
        ? { frame: requestAnimationFrame(serve), timer: window.setTimeout(serve, LONGEST_WAIT_MS) }
        : null;
    let room = document.hidden ? Infinity : CHARACTERS_PER_FRAME;
    while (waiting.length > 0 && room > 0) {
      const text = waiting.shift() as string;
      room -= text.length;
      take(text);
    }
  };
  return (text) => {
    waiting.push(text);
    if (!next || document.hidden) serve();
  };
}
