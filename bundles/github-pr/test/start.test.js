import { assert, load, test, until } from "chi/test";

const programs = (bundle) => bundle.requests.processes.map(({ argv }) => argv[0]);

for (const [lacking, gh, reason] of [
  ["gh", new Error('"gh": not found on PATH'), /not found/],
  ["a login", { code: 4 }, /gh auth login/],
  ["a pull request", { code: 1, stderr: "no pull requests found" }, /no pull requests found/],
]) {
  test(`stays quiet without ${lacking}`, async () => {
    const bundle = await load({ processes: { git: "fix\n", gh } });
    const entry = await until(() => bundle.logs[0]);
    assert.match(entry.fields.reason, reason);
    assert.deepEqual(bundle.notices, []);
  });
}

const url = "https://github.com/o/r/pull/7";
const onBranch = (state) => ({ git: "fix\n", gh: JSON.stringify({ state, url }) });

test("attaches the branch's open pull request", async () => {
  const bundle = await load({ processes: onBranch("OPEN") });
  const source = await until(() => bundle.attached[0]);
  assert.deepEqual([source.name, source.url], ["pr-7", url]);
});

for (const [what, setup] of [
  ["is merged", { processes: onBranch("MERGED") }],
  ["the user removed", { processes: onBranch("OPEN"), declined: [url] }],
]) {
  test(`does not attach one that ${what}`, async () => {
    const bundle = await load(setup);
    await until(() => programs(bundle).includes("gh"));
    await bundle.turn("go", ["done"]);
    assert.deepEqual([bundle.attached, bundle.notices], [[], []]);
  });
}

test("runs nothing outside a repository", async () => {
  assert.deepEqual(programs(await load({ repo: false })), []);
});

test("does not ask gh about a detached HEAD", async () => {
  const bundle = await load({ processes: { git: "" } });
  await until(() => programs(bundle).length);
  await bundle.turn("go", ["done"]);
  assert.deepEqual(programs(bundle), ["git"]);
});

test("a slow gh holds up no turn, and gets the user's token", async () => {
  const bundle = await load({ env: { GH_TOKEN: "token" }, processes: { git: "fix\n", gh: { keepsRunning: true } } });
  assert.equal((await bundle.turn("go", ["done"])).status, "ok");
  const gh = await until(() => bundle.requests.processes[1]);
  assert.deepEqual(gh.argv, ["gh", "pr", "view", "--json", "state,url"]);
  assert.equal(gh.env.GH_TOKEN, "token");
});
