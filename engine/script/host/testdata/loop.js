// Timers and microtasks.
import { equal, fails, test } from "./suite.js";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

test("microtasks run in order, before any timer", async () => {
  const seen = [];
  setTimeout(() => seen.push("timer"));
  Promise.resolve().then(() => (seen.push("then"), queueMicrotask(() => seen.push("nested"))));
  queueMicrotask(() => seen.push("queued"));
  seen.push("sync");
  await sleep(0);
  equal(seen, ["sync", "then", "queued", "nested", "timer"]);
});

test("microtasks run between two timers", async () => {
  const seen = [];
  setTimeout(() => (seen.push("a"), queueMicrotask(() => seen.push("micro")), seen.push("a ends")));
  setTimeout(() => seen.push("b"));
  await sleep(0);
  equal(seen, ["a", "a ends", "micro", "b"]);
});

test("timers run by time, then as they were set", async () => {
  const seen = [];
  const late = setTimeout(() => seen.push("late"), 3_600_000);
  for (const delay of [0, -5, NaN, undefined, "0"]) setTimeout(() => seen.push(String(delay)), delay);
  await sleep(2);
  clearTimeout(late);
  equal(seen, ["0", "-5", "NaN", "undefined", "0"]);
});

test("a timer never fires early", async () => {
  const began = Date.now();
  await sleep(20);
  equal(Date.now() - began >= 19, true);
});

test("timers pass their arguments", async () => {
  equal(await new Promise((resolve) => setTimeout((...args) => resolve(args), 0, 1, "two")), [1, "two"]);
});

test("a cleared timer does not fire, even if it is due", async () => {
  let fired = false;
  setTimeout(() => clearInterval(second));
  const second = setTimeout(() => (fired = true));
  for (const id of [undefined, null, -1, "x", {}]) clearTimeout(id);
  await sleep(2);
  equal(fired, false);
});

test("an interval repeats until it clears itself", async () => {
  let ticks = 0;
  await new Promise((resolve) => {
    const id = setInterval(() => ++ticks === 3 && resolve(clearInterval(id)), 1);
  });
  await sleep(5);
  equal(ticks, 3);
});

test("a callback must be a function", async () => {
  for (const schedule of [setTimeout, setInterval, queueMicrotask]) await fails(() => schedule("code"), "TypeError");
});
