import { assert, load, test } from "chi/test";

test("brings guardrails, cost-cap, loop-guard, plan and todo", async () => {
  const bundle = await load({ files: { "a.txt": "one" } });
  const verdict = async (tool, args) => (await bundle.toolCall(tool, args)).rule;
  assert.equal(await verdict("execute", { command: "git push" }), "git-push");
  assert.match(await bundle.command("/cap"), /the cap is \$5\.00/);
  assert.match(await bundle.command("/plan off"), /off/);
  assert.equal(await bundle.command("/todo"), "The list is empty.");

  await bundle.tool("read", { path: "a.txt" });
  await bundle.tool("read", { path: "a.txt" });
  assert.equal(await verdict("read", { path: "a.txt" }), "loop-guard");
});
