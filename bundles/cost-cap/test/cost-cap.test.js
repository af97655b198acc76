import { assert, load, test } from "chi/test";

const spend = (bundle, cost) => bundle.turn("go", [{ say: "done", cost }]);
const texts = (bundle) => bundle.notices.map(({ text }) => text);

test("warns once at 80%, and stops at the cap when nobody can answer", async () => {
  const bundle = await load({ settings: { cap: 1 } });
  await spend(bundle, 0.7);
  assert.deepEqual(bundle.notices, []);
  await spend(bundle, 0.1);
  await spend(bundle, 0.2);
  assert.deepEqual(bundle.notices, [{ level: "warn", text: "$0.80 spent, 80% of the $1.00 cap" }]);

  const turn = await spend(bundle, 1);
  assert.equal(turn.status, "stopped");
  assert.match(turn.error, /\$1\.00 spent, and the cap is \$1\.00; raise it with \/cap N/);
  assert.equal(bundle.requests.model.length, 3, "no request is made past the cap");
});

test("asks at the cap, in the middle of a turn too", async () => {
  const bundle = await load({ settings: { cap: 1 }, tools: { work: "ok" }, answers: ["Raise the cap to $2.50", "Stop", null, 1] });
  const work = (cost) => ({ call: "work", cost });
  const turn = await bundle.turn("go", [work(1.5), work(1), "never said"]);
  assert.deepEqual([turn.status, turn.tools.length], ["stopped", 2]);
  assert.deepEqual(
    bundle.questions.map(({ question }) => question),
    ["$1.50 spent, and the cap is $1.00. Go on?", "$2.50 spent, and the cap is $2.50. Go on?"],
  );
  assert.equal((await spend(bundle, 0)).status, "stopped", "a dismissed question is no consent");

  assert.equal((await spend(bundle, 100)).status, "ok");
  assert.equal((await spend(bundle, 0)).status, "ok");
  assert.equal(await bundle.command("/cap"), "$102.50 spent; the cap is off.");
});

test("/cap shows and sets the cap", async () => {
  const bundle = await load();
  assert.equal(await bundle.command("/cap"), "$0.00 spent; the cap is $5.00.");
  assert.equal(await bundle.command("/cap $0.05"), "$0.00 spent; the cap is $0.0500.");
  await spend(bundle, 0.05);
  assert.equal((await spend(bundle, 0)).status, "stopped");
  await bundle.command("/cap OFF");
  await bundle.command("/reload");
  assert.match(await bundle.command("/cap"), /the cap is off/, "the choice outlives the VM");
  assert.equal((await spend(bundle, 0)).status, "ok");
  for (const bad of ["0", "-1", "lots", "Infinity"]) await assert.rejects(bundle.command(`/cap ${bad}`), /want dollars above 0, or off/);
});

test("says once that the model has no price, and that a setting is no cap", async () => {
  const bundle = await load({ settings: { cap: "plenty" } });
  await spend(bundle, null);
  assert.equal((await spend(bundle, null)).status, "ok");
  assert.deepEqual(texts(bundle), [
    'cap must be dollars above 0, or off, not "plenty"; using $5.00',
    "test:canned has no price, so a million tokens count as $1; give it one under hosts: in config.yml",
  ]);
  assert.match(await bundle.command("/cap"), /^[\d,]+ tokens with no price, which count as \$0\.00\d\d; the cap is \$5\.00\.$/);
});
