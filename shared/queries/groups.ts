/** Sorts items into groups whose members are linked to each other, directly or through a third. */
export function linkedGroups<Item>(items: readonly Item[], areLinked: (a: Item, b: Item) => boolean): Item[][] {
  return items.reduce<Item[][]>((groups, item) => {
    const joined = groups.filter((group) => group.some((other) => areLinked(item, other)));
    return [...groups.filter((group) => !joined.includes(group)), [...joined.flat(), item]];
  }, []);
}
