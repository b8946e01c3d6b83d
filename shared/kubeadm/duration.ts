const SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(h|ms|m|s|us|\u00b5s|ns)/gy;

/** One spelling for each of Go's durations, so that "240s" equals "4m0s". Other text stays as it is. */
export function normalDuration(text: string): string {
  const terms = [...text.matchAll(TERM)];
  if (text !== '0' && terms.map(([term]) => term).join('') !== text) return text;
  const total = terms.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 0), 0);
  const seconds = Number(total.toFixed(9));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours ? `${hours}h` : ''}${hours || minutes ? `${minutes}m` : ''}${Number((seconds % 60).toFixed(9))}s`;
}
