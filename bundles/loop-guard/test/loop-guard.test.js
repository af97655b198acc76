import { assert, load, test } from "chi/test";

const files = { "a.txt": "one\n" };
const read = { call: "read", args: { path: "a.txt" } };
const run = (command) => ({ call: "execute", args: { command } });
const edit = (from, to) => ({ call: "edit", args: { path: "a.txt", old_text: from, new_text: to } });
const times = (count, step) => Array(count).fill(step);

/** Plays one turn, and gives the statuses of its calls. */
async function play(bundle, ...steps) {
  const { tools } = await bundle.turn("go", [...steps.flat(), "done"]);
  return tools.map(({ status }) => status).join(" ");
}

test("denies the third of the same call, and stops the turn at the fourth denial", async () => {
  const bundle = await load({ files });
  assert.equal(await play(bundle, times(5, read)), "ok ok denied denied denied");
  assert.match(bundle.turns[0].tools[2].result, /same result twice/);
  assert.equal(bundle.turns[0].status, "ok");

  assert.equal(await play(bundle, times(9, read)), "ok ok denied denied denied denied", "each turn counts afresh");
  assert.equal(bundle.turns[1].status, "stopped");
  assert.match(bundle.turns[1].error, /in a loop: 4 repeated calls were denied, the last to read/);
});

test("goes by the arguments, in any order, and by the result", async () => {
  let ticks = 0;
  const long = (file) => `${"x".repeat(100)} the whole is in /home/u/.local/state/chi/sessions/0a1b/outputs/${file}.txt`;
  const bundle = await load({ tools: { search: "none", clock: () => `${++ticks}`, broken: new Error("no"), long: () => long(++ticks) } });
  const search = (args) => ({ call: "search", args });
  assert.equal(await play(bundle, search({ a: 1, b: { c: 2, d: 3 } }), search({ b: { d: 3, c: 2 }, a: 1 }), search({ b: { c: 2, d: 3 }, a: 1 })), "ok ok denied");
  assert.equal(await play(bundle, times(2, search({ a: [1, 2] })), search({ a: [2, 1] })), "ok ok ok");
  assert.equal(await play(bundle, times(4, { call: "clock" })), "ok ok ok ok");
  assert.equal(await play(bundle, times(3, { call: "broken" })), "error error denied");
  assert.equal(await play(bundle, times(3, { call: "long" })), "ok ok denied");
});

test("lets failing tests run again after a change, but not after a look", async () => {
  const bundle = await load({ files, tools: { execute: ({ command }) => (command === "make test" ? new Error("exit status 1") : "") } });
  const twice = times(2, run("make test"));
  assert.equal(await play(bundle, twice, edit("one", "two"), twice, run("make test")), "error error ok error error denied");
  assert.equal(await play(bundle, twice, run("sed -i s/a/b/ a.txt"), run("make test")), "error error ok error");
  assert.equal(await play(bundle, twice, run("echo b > a.txt"), run("make test")), "error error ok error");
  assert.equal(await play(bundle, twice, read, run("git status 2>&1 | head"), run("make test")), "error error ok ok denied");
  assert.equal(await play(bundle, twice, edit("absent", "x"), run("make test")), "error error error denied");
});

test("edits that undo each other are a loop too", async () => {
  const bundle = await load({ files });
  assert.equal(await play(bundle, ...times(3, [edit("one", "two"), edit("two", "one")])), "ok ok ok ok ok denied");
});

test("waiting tools may repeat, and settings name more tools", async () => {
  const waiting = ["async_wait", "async_status", "async_logs", "context_read", "ci_poll"];
  const tools = Object.fromEntries([...waiting, "patch"].map((name) => [name, "same"]));
  const bundle = await load({ files, tools, settings: { ignore: "other, ci_*", editors: ["patch"] } });
  const args = { async_wait: { task_ids: ["t"] }, async_logs: { task_id: "t" } };
  for (const call of waiting) assert.equal(await play(bundle, times(3, { call, args: args[call] })), "ok ok ok", call);
  assert.equal(await play(bundle, read, read, { call: "patch" }, read), "ok ok ok ok");
});

test("a bundle's own calls may repeat, and their changes start the count again", async () => {
  const bundle = await load();
  const status = { tool: "execute", args: { command: "git status" }, result: "clean" };
  const twice = async (event) => [await bundle.fire("after_tool_call", event), await bundle.fire("after_tool_call", event)];
  const denials = async (event) => (await bundle.fire("before_tool_call", event)).length;
  await twice({ ...status, caller: "other" });
  assert.equal(await denials(status), 0);
  await twice(status);
  assert.deepEqual([await denials(status), await denials({ ...status, caller: "other" })], [1, 0]);
  await bundle.fire("after_tool_call", { tool: "edit", args: { path: "a" }, caller: "other" });
  assert.equal(await denials(status), 0);
});
