import { assert, load, test } from "chi/test";

const settings = { small: "local:small", large: "cloud:large" };

test("the small model decides which model answers", async () => {
  const bundle = await load({ settings });
  await bundle.turn("fix the deadlock", ["HARD", "Fixed."]);
  await bundle.turn("rename x", ["Easy.", "Renamed."]);
  await bundle.turn("and that", ["I am not sure it is easy", "Done."]);
  assert.deepEqual(
    bundle.requests.model.map((request) => request.model),
    ["local:small", "cloud:large", "local:small", "local:small", "local:small", "cloud:large"],
  );
});

test("news does not change the model", async () => {
  const bundle = await load({ settings });
  await bundle.fire("before_turn", { origin: "task", prompt: "the build ended" });
  assert.deepEqual(bundle.requests.model, []);
});

test("without its settings, it says what to set", async () => {
  assert.match((await load()).notices[0].text, /bundles.model-router.small/);
});
