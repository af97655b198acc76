import { innerText, isList, ownKeys } from "./show.js";

/**
 * Compares as node's deepStrictEqual does.
 * @param {any} a
 * @param {any} b
 * @param {[object, object][]} [open] the pairs being compared further up, so that cycles end
 * @returns {boolean}
 */
export function deeplyEqual(a, b, open = []) {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b) || innerText(a) !== innerText(b)) return false;
  if ([Promise, WeakMap, WeakSet].some((opaque) => a instanceof opaque) || (isList(a) && a.length !== b.length)) return false;
  if (open.some(([x, y]) => x === a && y === b)) return true;

  /** @type {[object, object][]} */
  const deeper = [...open, [a, b]];
  const same = (/** @type {unknown} */ x, /** @type {unknown} */ y) => deeplyEqual(x, y, deeper);
  if ((a instanceof Map || a instanceof Set) && !sameMembers(a, b, same)) return false;
  if (a instanceof Error && !same(a.cause, b.cause)) return false;
  const keys = ownKeys(a);
  return keys.length === ownKeys(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

/**
 * Pairs off the entries of two maps or sets, in any order.
 * @param {Map<unknown, unknown> | Set<unknown>} a
 * @param {any} b
 * @param {(x: unknown, y: unknown) => boolean} same
 */
function sameMembers(a, b, same) {
  if (a.size !== b.size) return false;
  /** @type {Map<unknown, unknown>} */
  const unpaired = new Map(b.entries());
  return Array.from(a.entries()).every(([key, value]) => {
    const candidates = typeof key === "object" && key !== null ? Array.from(unpaired.keys()) : [key];
    const index = candidates.findIndex((other) => same(key, other) && same(value, unpaired.get(other)));
    return index >= 0 && unpaired.delete(candidates[index]);
  });
}
