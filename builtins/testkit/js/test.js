// The module "chi/test". Its default export is the plugin through which chi runs a file's tests.
import { AssertionError } from "./assert.js";
import { checkKeys } from "./canned.js";
import { Link } from "./instance.js";
import { show } from "./show.js";

export { assert } from "./assert.js";

const POLL_MS = 2;

/** A timeoutMs of 0 stands for the default. @type {{name: string, skip: boolean, timeoutMs: number, site: string, body: () => unknown}[]} */
const tests = [];
/** @type {KitMethods | undefined} set once the file's top level has run */
let kit;
/** The running test's instances, and its calls of until. @type {{links: Map<number, Link>, waits: Set<Error>} | undefined} */
let running;
let lastID = 0;

/** The author's frames in an error's stack. The kit's own have names in angle brackets. @param {Error} error */
function sitesOf(error) {
  const frames = String(error.stack).matchAll(/^\tat (?:.* \()?(\S+):(\d+):\d+\(\d+\)\)?$/gm);
  const sites = Array.from(frames, ([, file, line]) => `${file.replace(/(%[0-9A-F]{2})+/g, decodeURIComponent)}:${line}`);
  return [...new Set(sites)].filter((site) => !site.startsWith("<"));
}

/** @param {unknown} thrown @returns {TestFailure} */
function describe(thrown) {
  if (!(thrown instanceof Error)) return { message: `threw ${show(thrown)}`, sites: [] };
  if (thrown instanceof AssertionError) return { message: thrown.message, sites: sitesOf(thrown), ...thrown.sides };
  return { message: thrown.name === "Error" ? thrown.message : String(thrown), sites: sitesOf(thrown) };
}

/** @param {boolean} skip @returns {import("chi/test").DeclareTest} */
const declarer =
  (skip) =>
  (/** @type {string} */ name, /** @type {any[]} */ ...rest) => {
    const [body, options = {}] = rest.reverse();
    if (kit) throw new Error("a test cannot be declared once the tests run\nhint: call test at the top level of the file");
    if (typeof name !== "string" || typeof body !== "function") throw new TypeError("test: want a name and a function");
    checkKeys("a test's options", options, ["timeoutMs"]);
    const { timeoutMs } = options;
    if (timeoutMs !== undefined && !(Number.isFinite(timeoutMs) && timeoutMs > 0)) throw new TypeError("test: timeoutMs must be a positive number");
    tests.push({ name, skip, body, timeoutMs: Math.ceil(Math.min(timeoutMs ?? 0, 2 ** 30)), site: sitesOf(new Error())[0] ?? "" });
  };

/** @type {typeof import("chi/test").test} */
export const test = Object.assign(declarer(false), { skip: declarer(true) });

/** @type {typeof import("chi/test").load} */
export async function load(setup = {}) {
  if (!kit || !running) throw new Error("load was called outside a test\nhint: call it in each test that needs an instance");
  const link = new Link(kit, ++lastID, setup);
  running.links.set(link.id, link);
  return link.open();
}

/** @type {typeof import("chi/test").until} */
export async function until(condition) {
  const owner = running;
  const caller = new Error("until()");
  owner?.waits.add(caller);
  try {
    for (;;) {
      const value = await condition();
      if (value) return value;
      await new Promise((resolve) => running === owner && setTimeout(resolve, POLL_MS));
    }
  } finally {
    owner?.waits.delete(caller);
  }
}

/**
 * Runs a test and ends its instances. One that is overdue or left calls behind is `unfinished`: chi then drops the VM.
 * @param {{index: number, timeoutMs: number}} input
 */
async function run({ index, timeoutMs }) {
  const { body } = tests[index];
  const { links, waits } = (running = { links: new Map(), waits: new Set() });
  /** @type {TestFailure[]} */
  const failures = [];
  const fail = (/** @type {unknown} */ thrown) => void failures.push(describe(thrown));
  const pending = () => [...Array.from(links.values(), (link) => [...link.pending]).flat(), ...waits];

  async function perform() {
    await (async () => body())().catch(fail);
    const [left] = pending();
    if (left && failures.length === 0) fail(Object.assign(left, { message: `the test ended while ${left.message} was under way\nhint: await it` }));
    if (left) return true;
    for (const link of links.values()) if (link.opened) await link.call("close").catch(fail);
    return false;
  }

  /** @type {number | undefined} */
  let timer;
  const overdue = new Promise((resolve) => (timer = setTimeout(resolve, timeoutMs))).then(() => {
    const [awaited] = pending();
    const message = `the test did not finish within ${timeoutMs} ms${awaited ? `, waiting for ${awaited.message}` : ""}`;
    failures.push({ message: `${message}\nhint: if it needs longer, write test(name, { timeoutMs }, body)`, sites: awaited ? sitesOf(awaited) : [] });
    return true;
  });
  const unfinished = await Promise.race([perform(), overdue]);
  clearTimeout(timer);
  running = undefined;
  for (const link of links.values()) link.faults.slice(0, 1).forEach(fail);
  return { failures, unfinished };
}

/** @type {Record<string, (input: any) => unknown>} */
const calls = {
  list: () => tests,
  run,
  record: ({ id, kind, value }) => void (/** @type {any} */ (running?.links.get(id))?.records[kind].push(value)),
  serve: ({ id, kind, value }) => running?.links.get(id)?.serve(kind, value) ?? { error: "its test has ended" },
};

/** @param {any} chi whose ctx has the kit's methods, and whose commands take any JSON */
export default function (chi) {
  kit = chi.ctx.kit;
  for (const [name, call] of Object.entries(calls)) chi.command({ name, run: call });
}
