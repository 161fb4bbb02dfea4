export function obtain<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** Changes a count. One that reaches zero leaves the map. */
export function tally<K>(counts: Map<K, number>, key: K, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/** Keeps what `make` returns for as long as its argument lives, which must never be changed. */
export function oncePer<K extends object, V>(make: (key: K) => V): (key: K) => V {
  const made = new WeakMap<K, V>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined) made.set(key, (value = make(key)));
    return value;
  };
}

/** The same for an argument that does change, and then has a new `version`. */
export function oncePerVersion<K extends { version: number }, V>(make: (key: K) => V): (key: K) => V {
  const made = new WeakMap<K, { version: number; value: V }>();
  return (key) => {
    let known = made.get(key);
    if (known?.version !== key.version) made.set(key, (known = { version: key.version, value: make(key) }));
    return known.value;
  };
}
