export const FLAG = /^--?([\w-]+)(?:=(.*))?$/s;

/** By name, without the dashes. The last of a repeated flag counts, as it does for a Go program. */
export function parseFlags(words: readonly string[]): Map<string, string> {
  const flags = words.flatMap((word, index): [string, string][] => {
    const [, flag, value] = FLAG.exec(word) ?? [];
    const next = words[index + 1];
    return flag ? [[flag, value ?? (next === undefined || next.startsWith('-') ? 'true' : next)]] : [];
  });
  return new Map(flags);
}
