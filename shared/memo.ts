interface Cache<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value that a Map or a WeakMap holds under this key. It is made and stored on first use. */
export function memo<K, V>(cache: Cache<K, V>, key: K, make: () => NoInfer<V>): V {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as V;
}
