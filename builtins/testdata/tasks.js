// ctx.tasks, with the shell permission.
import { equal, fails, test } from "./suite.js";

test("a task is started, awaited, read and listed", async (ctx) => {
  const started = await ctx.tasks.start({ name: "a", command: 'printf "\\033[1m$WORD\\033[0m, world"; exit 7', env: { WORD: "hello" } });
  const { id, name, bundle, status, exitCode, signal, killKind } = await ctx.tasks.wait(started.id);
  equal([id, name, bundle, status, exitCode, signal, killKind], [started.id, "a", "suite", "failed", 7, null, null]);
  equal(await ctx.tasks.logs(id), { text: "hello, world", truncated: false });
  equal(await ctx.tasks.logs("a", { maxBytes: 5 }), { text: "world", truncated: true });
  equal((await ctx.tasks.logs(id, { maxBytes: 5, tail: false })).text, "hello");
  equal((await ctx.tasks.list()).map((task) => task.id), [id]);
});

test("a watch ends a wait, and a wait's timeout kills nothing", async (ctx) => {
  const up = await ctx.tasks.start({ command: "echo up; sleep 600", watch: { successWhen: [{ outputContains: "up" }] } });
  const later = await ctx.tasks.start({ argv: ["true"], delayMs: 600000 });
  equal((await ctx.tasks.wait(up.id)).watchResult, "success");
  equal((await ctx.tasks.wait([up.id, later.id], { timeoutMs: 1 })).map((task) => task.status), ["running", "pending"]);
  for (const { id } of [up, later]) equal((await ctx.tasks.kill(id)).killKind, "user");
  equal(await ctx.tasks.wait([]), []);
});

test("a task's own timeout stops it", async (ctx) => {
  const { id } = await ctx.tasks.start({ argv: ["sleep", "600"], timeoutMs: 1 });
  equal((await ctx.tasks.wait(id)).killKind, "timeout");
});

test("bad input starts nothing", async (ctx) => {
  const before = await ctx.tasks.list();
  for (const [options, ...parts] of [
    [{}, "TypeError", "argv or command"],
    [{ argv: ["true"], command: "true" }, "TypeError"],
    [{ command: "true", delayMs: -1 }, "TypeError"],
    [{ command: "true", timeout: 5 }, "TypeError", "timeout"],
    [{ command: "true", cwd: "missing" }, "cannot run in"],
    [{ command: "true", env: { PATH: "." } }, "may not set PATH"],
    [{ command: "true", watch: { successWhen: [{ outputMatches: "(" }] } }, "watch.successWhen[0]", "missing closing )"],
    [{ command: "true", watch: { failureWhen: [{}] } }, "watch.failureWhen[0]", "use outputContains, outputMatches, exitCode or jsonPathExists"],
  ]) {
    await fails(() => ctx.tasks.start(options), ...parts);
  }
  await fails(() => ctx.tasks.wait(7), "TypeError");
  await fails(() => ctx.tasks.wait("a", { timeoutMs: -1 }), "TypeError");
  await fails(() => ctx.tasks.logs("a", { maxBytes: -1 }), "TypeError");
  await fails(() => ctx.tasks.kill("nope"), "there is no task");
  equal((await ctx.tasks.list()).length, before.length);
});
