/**
 * The holders that do not fit the largest group, or all of them where no group is the largest.
 * Empty where every two fit.
 */
export function outliersAmong<Holder>(holders: readonly Holder[], fit: (a: Holder, b: Holder) => boolean): Holder[] {
  const matches = holders.map((one) => holders.filter((other) => other === one || fit(one, other)).length);
  const most = Math.max(...matches);
  if (matches.every((count) => count === holders.length)) return [];
  const outliers = holders.filter((_, at) => matches[at] !== most);
  return outliers.length > 0 && holders.length - outliers.length <= most ? outliers : [...holders];
}
