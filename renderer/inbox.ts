/** Parsing this much takes a few milliseconds, which leaves the rest of a frame for drawing. */
const CHARACTERS_PER_FRAME = 250_000;

/** Passes texts on in order, one helping a frame, so that no flood of them can stall the window. */
export function paced(take: (text: string) => void): (text: string) => void {
  const waiting: string[] = [];
  let nextFrame = 0;

  const serve = (): void => {
    cancelAnimationFrame(nextFrame);
    nextFrame = waiting.length > 0 ? requestAnimationFrame(serve) : 0;
    let room = document.hidden ? Infinity : CHARACTERS_PER_FRAME;
    while (waiting.length > 0 && room > 0) {
      const text = waiting.shift() as string;
      room -= text.length;
      take(text);
    }
  };
  return (text) => {
    waiting.push(text);
    // A hidden page has no frames to wait for.
    if (!nextFrame || document.hidden) serve();
  };
}
