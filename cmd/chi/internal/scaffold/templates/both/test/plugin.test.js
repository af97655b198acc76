import { assert, load, test } from "chi/test";

test("the tool greets, and the user hears of it", async () => {
  const bundle = await load();
  const { result } = await bundle.tool("my_bundle_greet", { name: "world" });
  assert.equal(result, "Hello, world!");
  assert.deepEqual(bundle.notices, [{ level: "info", text: "greeted world" }]);
});

test("the command uses the greeting that is set", async () => {
  const bundle = await load({ settings: { greeting: "Welcome" } });
  assert.equal(await bundle.command("/my-bundle-greet back"), "Welcome, back!");
});
