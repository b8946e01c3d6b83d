const FRAME_MS = 16;
/** Parsing this much takes a few milliseconds, which leaves the rest of a frame for drawing. */
const CHARACTERS_PER_FRAME = 400_000;

/** Passes texts on in order, one helping a frame, so that no flood of them can stall the window. */
export function paced(take: (text: string) => void): (text: string) => void {
  const waiting: string[] = [];
  let rest: ReturnType<typeof setTimeout> | undefined;

  const serve = (): void => {
    clearTimeout(rest);
    rest = waiting.length > 0 ? setTimeout(serve, FRAME_MS) : undefined;
    let room = document.hidden ? Infinity : CHARACTERS_PER_FRAME;
    while (waiting.length > 0 && room > 0) {
      const text = waiting.shift() as string;
      room -= text.length;
      take(text);
    }
  };
  return (text) => {
    waiting.push(text);
    // A hidden page draws nothing, and its timers are slowed so much that it would fall behind.
    if (rest === undefined || document.hidden) serve();
  };
}
