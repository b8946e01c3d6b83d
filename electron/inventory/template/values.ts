import { LIMITS, type Scalar } from '../entries';

/** Why a value cannot be worked out, as a clause. It names variables, and never quotes their values. */
export class Unresolved extends Error {}

/** Only `default` and `is defined` accept this. It never turns into empty text. */
export class Missing {
  constructor(readonly name: string) {}
}

/** Works out each item only when it is asked for, so that an encrypted neighbour is no obstacle. */
export class Mapping {
  constructor(readonly get: (key: string) => Value | undefined) {}
}

export type Value = Scalar | Value[] | Mapping | Missing;

export function defined(value: Value): Exclude<Value, Missing> {
  if (value instanceof Missing) throw new Unresolved(`${value.name} is not defined`);
  return value;
}

export function bounded<T extends { length: number }>(value: T): T {
  if (value.length > LIMITS.templateLength) throw new Unresolved('its template grows without bounds');
  return value;
}

export function textOf(value: Value): string {
  const known = defined(value);
  if (typeof known === 'boolean') return known ? 'True' : 'False';
  if (known !== null && typeof known === 'object')
    throw new Unresolved('a list or a mapping stands where text belongs');
  return String(known ?? '');
}

export function numberOf(value: Value): number {
  const known = defined(value);
  if (typeof known !== 'number') throw new Unresolved('its template calculates with something that is not a number');
  return known;
}

export function itemsOf(value: Value): Value[] {
  return Array.isArray(value) ? value : [...textOf(value)];
}

export function isTrue(value: Value): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(defined(value));
}

export function itemOf(container: Value, key: Value): Value {
  if (container instanceof Missing) return container;
  const indexed = Array.isArray(container) || typeof container === 'string';
  const item =
    container instanceof Mapping
      ? container.get(textOf(key))
      : indexed && typeof key === 'number'
        ? container.at(key)
        : undefined;
  return item === undefined ? new Missing(textOf(key)) : item;
}
