import { assert, load, test } from "chi/test";

const write = { call: "write", args: { path: "a.txt", content: "new" } };
const propose = (plan) => ({ call: "propose_plan", args: { plan } });
const writing = async (bundle) => (await bundle.toolCall("write", write.args)).verdict;

test("adds nothing to a request until it is asked to", async () => {
  const bundle = await load();
  await bundle.turn("hello", ["hi"]);
  assert.doesNotMatch(JSON.stringify(bundle.requests.model), /propose_plan/);
});

test("changes wait for the user's approval", async () => {
  const bundle = await load({ answers: ["Use tabs.", 0], replies: [write, propose("1. Spaces"), propose("1. Tabs"), write, "Done."] });
  await bundle.command("/plan indent it");
  const [early, first, second, late] = bundle.turns[0].tools;
  assert.equal(early.status, "denied");
  assert.match(first.result, /Use tabs/);
  assert.match(second.result, /approved/);
  assert.equal(late.status, "ok");
  assert.deepEqual(bundle.cards.map((card) => card.body), ["1. Spaces", "1. Tabs"]);
  assert.match(bundle.requests.model[0].system, /call propose_plan/);
  assert.doesNotMatch(JSON.stringify([bundle.requests.model.at(-1).system, bundle.requests.model.at(-1).tools]), /propose_plan/);
});

test("going on planning ends the turn, and lasts until /plan off", async () => {
  const bundle = await load({ answers: [1] });
  await bundle.command("/plan");
  await bundle.command("/reload");
  const turn = await bundle.turn("indent it", [propose("1. Spaces")]);
  assert.deepEqual([turn.status, await writing(bundle)], ["ok", "deny"]);
  await bundle.command("/plan off");
  assert.equal(await writing(bundle), "allow");
});

test("with nobody to ask, the plan is the answer", async () => {
  const bundle = await load({ replies: [propose("1. Spaces")] });
  await bundle.command("/plan indent it");
  assert.deepEqual([bundle.turns[0].answer, await writing(bundle)], ["1. Spaces", "deny"]);
});
