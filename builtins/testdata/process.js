// ctx.process, with the shell permission.
import { equal, fails, test } from "./suite.js";

const run = (ctx, line, options) => ctx.process.run(["sh", "-c", line], options);
const spawn = (ctx, line) => ctx.process.spawn(["sh", "-c", line]);

async function all(lines) {
  const read = [];
  for await (const line of lines) read.push(line);
  return read;
}

test("run gives all of how it went", async (ctx) => {
  const result = await run(ctx, "cat; echo bad >&2; exit 3", { stdin: "é" });
  equal(result, { code: 3, signal: null, stdout: "é", stderr: "bad\n", timedOut: false, truncated: false });
  const { code, signal, stdout } = await run(ctx, "cat; kill -KILL $$");
  equal([code, signal, stdout], [null, "SIGKILL", ""]);
});

test("shell allows any folder, and any variable that loads no code", async (ctx) => {
  equal((await run(ctx, 'echo "$ANY $(basename "$(pwd)")"', { cwd: "~", env: { ANY: "x" } })).stdout, "x home\n");
  const names = "PATH LD_PRELOAD LD_LIBRARY_PATH DYLD_ANY NODE_OPTIONS BASH_ENV ENV SHELLOPTS PYTHONPATH GIT_SSH_COMMAND";
  for (const name of names.split(" ")) await fails(() => run(ctx, "true", { env: { [name]: "" } }), `may not set ${name}`);
});

test("PWD is the folder that a program runs in", async (ctx) => {
  equal((await ctx.process.run(["printenv", "PWD"])).stdout, `${ctx.cwd}\n`);
  equal(await all((await ctx.process.spawn(["printenv", "PWD"], { cwd: "/" })).lines()), ["/"]);
});

test("output is capped at its head or tail", async (ctx) => {
  for (const [keep, want] of [[undefined, "012"], ["head", "012"], ["tail", "789"]]) {
    const { stdout, truncated } = await run(ctx, "printf 0123456789", { maxBytes: 3, keep });
    equal([stdout, truncated], [want, true]);
  }
});

test("a timeout stops the process", async (ctx) => {
  const { code, signal, timedOut } = await run(ctx, "sleep 600", { timeoutMs: 20 });
  equal([code, signal, timedOut], [null, "SIGTERM", true]);
});

test("what cannot run says why", async (ctx) => {
  await fails(() => ctx.process.run(["chi-has-no-such-program"]), "not found on PATH");
  await fails(() => ctx.process.run("ls -l"), "TypeError", "argv: want an array");
  await fails(() => ctx.process.run([]), "TypeError");
  await fails(() => run(ctx, "true", { cwd: "missing" }), "cannot run in");
  await fails(() => run(ctx, "true", { keep: "middle" }), "TypeError");
  await fails(() => run(ctx, "true", { cwd: 1 }), "TypeError", "options.cwd: want a string");
  await fails(() => run(ctx, "true", { timeoutMs: "1" }), "TypeError", "options.timeoutMs: want");
});

test("spawn holds a dialogue", async (ctx) => {
  const child = await spawn(ctx, "cat; echo bye >&2");
  const lines = child.lines();
  await child.write("one\r\n");
  equal(await lines.next(), { value: "one", done: false });
  child.write("\ntw");
  child.write("o");
  child.end();
  equal([await all(lines), await child.exited], [["", "two"], { code: 0, signal: null, stderr: "bye\n" }]);
  await fails(() => child.write("late"), "no longer reads");
});

test("lines outlast the process, and a loop that is left early", async (ctx) => {
  const child = await spawn(ctx, "echo 1; echo 2; echo 3");
  await child.exited;
  for await (const line of child.lines()) if (line === "1") break;
  equal(await all(child.lines()), ["2", "3"]);
});

test("stop ends a spawned process and its lines", async (ctx) => {
  const child = await spawn(ctx, "sleep 600");
  const lines = all(child.lines());
  equal([await child.stop(), await lines], [{ code: null, signal: "SIGTERM", stderr: "" }, []]);
});

test("chunks give bytes as they come, with no line's end", async (ctx) => {
  const child = await spawn(ctx, "cat");
  const chunks = child.chunks();
  await child.write(Uint8Array.of(0, 255, 13));
  equal((await chunks.next()).value, [0, 255, 13]);
  await fails(() => child.lines(), "TypeError", "chunks()");
  child.write("é".repeat(100_000)).then(child.end);
  equal((await all(chunks)).reduce((sum, chunk) => sum + chunk.length, 0), 200_000);
});
