/** "a", "a and b", "a, b and c". */
export function listOf(items: readonly string[]): string {
  return new Intl.ListFormat('en-GB').format(items);
}

export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : plural}`;
}

/** The word that agrees with a list: `agree(hosts, 'is', 'are')`. */
export function agree(items: readonly unknown[], one: string, several: string): string {
  return items.length === 1 ? one : several;
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.abs(milliseconds) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/** A step's title does not name its host, so wherever it stands alone it needs this: "n4: Start etcd". */
export function stepLabel({ host, title }: { host: string | null; title: string }): string {
  return host ? `${host}: ${title}` : title;
}

/** Cuts text so that every second piece is a duration, which a page must not break across lines. */
export function aroundDurations(text: string): string[] {
  return text.split(/\b(\d{1,6}(?:\.\d)? (?:s|min|h|days))\b/);
}
