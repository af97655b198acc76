// The part of node:assert/strict that tests use.
import { deeplyEqual } from "./equal.js";
import { show } from "./show.js";

export class AssertionError extends Error {
  name = "AssertionError";
  /** Shown now, since the values may change before the report. @type {{expected: string, actual: string} | undefined} */
  sides;
}

/** @param {unknown} message the author's own, if any @param {string} standard @returns {never} */
function fail(message, standard) {
  throw message instanceof Error ? message : new AssertionError(String(message ?? standard));
}

/** @param {unknown} actual @param {unknown} expected @param {unknown} message @param {string} standard @returns {never} */
function differ(actual, expected, message, standard) {
  if (message instanceof Error) throw message;
  const error = new AssertionError(String(message ?? standard));
  error.sides = { actual: show(actual), expected: show(expected) };
  if (error.sides.actual === error.sides.expected) error.message += ", though they look alike";
  throw error;
}

/** @param {unknown} text @param {RegExp} pattern */
function matches(text, pattern) {
  if (!(pattern instanceof RegExp)) throw new TypeError(`want a regular expression, got ${show(pattern)}`);
  if (typeof text !== "string") fail(undefined, `want a string to match against ${pattern}, got ${show(text)}`);
  return text.search(pattern) >= 0; // test would depend on lastIndex
}

/** @param {any} thrown @param {any} expected @param {unknown} message */
function checkThrown(thrown, expected, message) {
  if (expected === undefined || typeof expected === "string") return;
  if (expected instanceof RegExp) {
    if (!matches(String(thrown), expected)) fail(message, `the error does not match ${expected}:\n${thrown}`);
  } else if (typeof expected === "function") {
    if (expected.prototype && thrown instanceof expected) return;
    const isClass = expected === Error || expected.prototype instanceof Error;
    if (isClass) fail(message, `want a ${expected.name}, got ${thrown}`);
    if (expected(thrown) !== true) fail(message, `the check did not return true for ${thrown}`);
  } else {
    const keys = [...(expected instanceof Error ? ["name", "message"] : []), ...Object.keys(expected)];
    const wanted = Object.fromEntries(keys.map((key) => [key, expected[key]]));
    const found = Object.fromEntries(
      keys.map((key) => {
        const fits = wanted[key] instanceof RegExp && typeof thrown?.[key] === "string" && matches(thrown[key], wanted[key]);
        return [key, fits ? wanted[key] : thrown?.[key]];
      }),
    );
    if (!deeplyEqual(found, wanted)) differ(found, wanted, message, "the error is not the expected one");
  }
}

/** @param {unknown} body @returns {{thrown: unknown} | undefined} */
function attempt(body) {
  if (typeof body !== "function") throw new TypeError(`want a function, got ${show(body)}`);
  let result;
  try {
    result = body();
  } catch (thrown) {
    return { thrown };
  }
  if (!(result instanceof Promise)) return undefined;
  result.catch(() => {});
  throw new TypeError("the function returned a promise\nhint: write await assert.rejects(…) or await assert.doesNotReject(…)");
}

/**
 * Waits for work, and gives its outcome to check. A failure points at the caller, who has left the stack by then.
 * @param {any} work
 * @param {(outcome: {thrown: unknown} | undefined) => void} check
 */
async function settle(work, check) {
  const { stack } = new Error();
  const promise = typeof work === "function" ? work() : work;
  if (typeof promise?.then !== "function") throw new TypeError(`want a promise, got ${show(promise)}`);
  const outcome = await promise.then(
    () => undefined,
    (/** @type {unknown} */ thrown) => ({ thrown }),
  );
  try {
    check(outcome);
  } catch (failure) {
    throw failure instanceof AssertionError ? Object.assign(failure, { stack }) : failure;
  }
}

/** @param {string} standard @param {unknown} expected @param {unknown} message */
const expectingError = (standard, expected, message) => (/** @type {{thrown: unknown} | undefined} */ outcome) => {
  if (!outcome) fail(typeof expected === "string" ? expected : message, standard);
  checkThrown(outcome.thrown, expected, message);
};

/** @param {unknown} message */
const expectingNone = (message) => (/** @type {{thrown: unknown} | undefined} */ outcome) => {
  if (outcome) fail(undefined, `${message ?? "an unwanted error"}: ${outcome.thrown}`);
};

/** @typedef {import("chi/test").Assert} Assert */

/** @type {Assert["ok"]} */
const ok = (value, message) => void (value || fail(message, `want a truthy value, got ${show(value)}`));

/** @type {Assert["equal"]} */
function equal(actual, expected, message) {
  if (Object.is(actual, expected)) return;
  if (deeplyEqual(actual, expected)) fail(message, "the values are alike, but not the same object\nhint: use assert.deepEqual");
  differ(actual, expected, message, "the values are not equal");
}

/** @type {Assert["notEqual"]} */
const notEqual = (actual, expected, message) => void (Object.is(actual, expected) && fail(message, `both values are ${show(actual)}`));

/** @type {Assert["deepEqual"]} */
const deepEqual = (actual, expected, message) => void (deeplyEqual(actual, expected) || differ(actual, expected, message, "the values are not equal"));

/** @type {Assert["notDeepEqual"]} */
const notDeepEqual = (actual, expected, message) => void (deeplyEqual(actual, expected) && fail(message, `both values are ${show(actual)}`));

/** @type {Omit<Assert, never>} its members, without the call */
const members = {
  ok,
  equal,
  notEqual,
  deepEqual,
  notDeepEqual,
  strictEqual: equal,
  notStrictEqual: notEqual,
  deepStrictEqual: deepEqual,
  notDeepStrictEqual: notDeepEqual,
  match: (text, pattern, message) => void (matches(text, pattern) || fail(message, `the text does not match ${pattern}:\n${show(text)}`)),
  doesNotMatch: (text, pattern, message) => void (matches(text, pattern) && fail(message, `the text matches ${pattern}:\n${show(text)}`)),
  throws: (body, expected, message) => expectingError("nothing was thrown", expected, message)(attempt(body)),
  doesNotThrow: (body, message) => expectingNone(message)(attempt(body)),
  rejects: (work, expected, message) => settle(work, expectingError("the promise was not rejected", expected, message)),
  doesNotReject: (work, message) => settle(work, expectingNone(message)),
  ifError: (value) => void (value === undefined || value === null || fail(undefined, `an unwanted error: ${show(value)}`)),
  fail: (message) => fail(message, "failed"),
};

/** @type {Assert} */
export const assert = Object.assign(ok.bind(undefined), members);
