/** `*` and `?`, without the backtracking of a regular expression. */
export function matchesGlob(pattern: string, text: string): boolean {
  let [p, t, star, resume] = [0, 0, -1, 0];
  while (t < text.length) {
    if (pattern[p] === '*') [star, resume] = [p++, t];
    else if (pattern[p] === '?' || pattern[p] === text[t]) [p, t] = [p + 1, t + 1];
    else if (star >= 0) [p, t] = [star + 1, ++resume];
    else return false;
  }
  return /^\**$/.test(pattern.slice(p));
}

/** OpenSSH's pattern lists: one pattern must match, and none that starts with `!`. */
export function matchesList(patterns: readonly string[], text: string): boolean {
  const hits = patterns.filter((pattern) => matchesGlob(pattern.replace(/^!/, ''), text));
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith('!'));
}
