/**
 * The holders that do not fit the largest group, or all of them where no group is the largest.
 * Empty where every two fit.
 */
export function oddOnes<Holder>(holders: readonly Holder[], fit: (a: Holder, b: Holder) => boolean): Holder[] {
  const friends = holders.map((one) => holders.filter((other) => other === one || fit(one, other)).length);
  const most = Math.max(...friends);
  if (friends.every((count) => count === holders.length)) return [];
  const odd = holders.filter((_, at) => friends[at] !== most);
  return odd.length > 0 && holders.length - odd.length <= most ? odd : [...holders];
}
