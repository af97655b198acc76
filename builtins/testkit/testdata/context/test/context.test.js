import { assert, load, test } from "chi/test";

test("a script provider runs in the canned world, and its result is read as a refresh would", async () => {
  const bundle = await load({ fetch: { "https://tracker.test/7": "open", "https://tracker.test/8": " " } });
  assert.deepEqual(await bundle.provider("https://tracker.test/7"), { name: "ticket-7", text: "open", summary: "7 after null", hint: "", wake: false });
  assert.equal((await bundle.provider("https://tracker.test/7", { previous: "new" })).summary, "7 after new");
  await assert.rejects(bundle.provider("https://tracker.test/8"), /the output is empty/);
  await assert.rejects(bundle.provider("https://tracker.test/9"), /has no canned reply/);
  await assert.rejects(bundle.provider("https://other.test/"), /no provider of context matches/);
  await assert.rejects(bundle.provider("https://tracker.test/7", { before: "" }), /unknown key "before"/);
  assert.deepEqual(bundle.attached, []);
});

test("a cmd provider is a canned process", async () => {
  const url = "plain://a b;'$(c)'*";
  const bundle = await load({ processes: { "{bundle_dir}/scripts/read": '{"text": "t", "wake": true}', "sh -c": { code: 3, stderr: "no" } } });
  assert.deepEqual(await bundle.provider(url, { previous: "old" }), { name: "plain", text: "t", summary: "", hint: "", wake: true });
  const [{ argv, env }] = bundle.requests.processes;
  assert.deepEqual([argv, env.CHI_CONTEXT_NAME], [["{bundle_dir}/scripts/read", `--url=${url}`], "plain"]);
  assert.equal(await bundle.read(env.CHI_CONTEXT_PREVIOUS), "old");
  for (const compound of ["piped://", "nested://"]) await assert.rejects(bundle.provider(compound), /exit status 3: no/);
});

test("what is attached is recorded once, and never fetched", async () => {
  const bundle = await load({ providers: { "https://other.test/1": "other-1" }, declined: ["gone", "https://tracker.test/9"] });
  const attach = (source) => bundle.command(`/attach ${JSON.stringify(source)}`);
  const ci = { name: "ci", cmd: "echo ran > ran.txt", why: "w", hint: "h", everySeconds: 60 };
  const names = [];
  for (const source of [ci, ci, { url: "https://tracker.test/7" }, { url: "https://other.test/1" }, { name: "gone", cmd: "true" }, { url: "https://tracker.test/9", name: "n" }]) {
    names.push(await attach(source));
  }
  assert.deepEqual(names, ["ci", "ci", "ticket-7", "other-1", "null", "null"]);
  await bundle.turn("go", ["done"]);
  assert.deepEqual([bundle.attached.length, bundle.attached[0]], [3, { ...ci, url: "" }]);
  assert.deepEqual([await bundle.read("ran.txt"), bundle.requests.processes, bundle.requests.fetch], [null, [], []]);
});
