import { assert, load, test } from "chi/test";

const call = async (bundle, ...words) => JSON.parse(await bundle.command(`/tasks ${JSON.stringify(words)}`));
const notices = (bundle) => bundle.notices.map(({ text }) => text);

test("a task plays a canned process, after the bundle has been given it", async () => {
  const bundle = await load({ processes: { make: { stdout: "compiled\n", code: 7 }, "*": "" } });
  assert.equal((await call(bundle, "start", { name: "build", argv: ["make", "all"], env: { CC: "cc" } })).status, "running");
  const { status, exitCode } = await bundle.task("build");
  assert.deepEqual([status, exitCode, notices(bundle)], ["failed", 7, ["my build failed"]]);
  assert.deepEqual(await call(bundle, "logs", "build"), { text: "compiled\n", truncated: false });
  assert.equal(bundle.requests.processes[0].env.CC, "cc");

  await bundle.turn("and?", ["seen"]);
  assert.match(bundle.requests.model[0].messages.at(-1).content, /<task-notification .*exit_code="7"[^]*compiled/);

  const piped = `echo real | tee ${bundle.cwd}/ran`;
  for (const command of ["npm run 'a b'", piped]) await bundle.task((await call(bundle, "start", { command })).id);
  assert.deepEqual(bundle.requests.processes.map(({ argv }) => argv), [["make", "all"], ["npm", "run", "a b"], ["sh", "-c", piped]]);
  assert.equal(await bundle.read("ran"), null);
});

test("watches, limits, kills and a reload work as in a session", async () => {
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const bundle = await load({ processes: { serve: { stdout: "up\n", keepsRunning: true }, never: { keepsRunning: new Promise(() => {}) }, slow: { keepsRunning: finished }, gone: new Error("not found") } });
  const start = (name, options) => call(bundle, "start", { name, argv: ["serve"], ...options });
  const outcome = async (name, options) => {
    const task = await bundle.task((await start(name, options)).id);
    return task.error ?? task.killKind ?? `${task.status} ${task.watchResult}`;
  };
  assert.equal(await outcome("server", { watch: { successWhen: [{ outputContains: "up" }] } }), "running success");
  assert.equal(await outcome("watched", { watch: { failureWhen: [{ outputContains: "up" }] } }), "watch_failure");
  assert.equal(await outcome("timed", { argv: ["never"], timeoutMs: 1 }), "timeout");
  assert.equal(await outcome("missing", { argv: ["gone"] }), "not found");
  assert.equal((await start("later", { delayMs: 600_000 })).status, "pending");
  assert.equal((await call(bundle, "kill", "later")).killKind, "user");
  await bundle.task("later");

  await start("slow", { argv: ["slow"] });
  await bundle.command("/reload");
  assert.equal((await call(bundle, "wait", "slow", { timeoutMs: 1 })).status, "running");
  finish();
  await bundle.task("slow");
  assert.equal(notices(bundle).at(-1), "another slow completed");

  await bundle.close();
  assert.match(notices(bundle).join("\n"), /which were killed: server/);
});

test("a task without a reply, and a handler that throws, fail the test", async () => {
  const bundle = await load({ processes: { make: "" } });
  await assert.rejects(call(bundle, "start", { argv: ["cargo", "build"] }), /load\(\{ processes: \{ "cargo build":/);
  await assert.rejects(call(bundle, "start", { name: "fatal", argv: ["make"] }).then(() => bundle.task("fatal")), /cannot bear it/);
  await assert.rejects(bundle.task("nope"), /there is no task "nope"/);
});

test("a fired task gets plain values", async () => {
  const bundle = await load();
  await bundle.fire("task_finished");
  await bundle.fire("task_finished", { task: { name: "tests" } });
  assert.deepEqual(notices(bundle), ["another  completed", "another tests completed"]);
});
