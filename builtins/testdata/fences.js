// A bundle that may read and write all of a test's folders, and what it still cannot reach.
import { equal, fails, test } from "./suite.js";

const never = (action, text) => fails(action, "PermissionError", text, "no line in manifest.yml can allow this");

test("chi's config and state", async (ctx) => {
  for (const path of ["~/.config/chi/config.yml", "config-link/config.yml", `~/.local/state/chi/sessions/${ctx.sessionId}/log.jsonl`]) {
    await never(() => ctx.fs.read(path), "chi's own");
    await never(() => ctx.fs.stat(path), "chi's own");
    await never(() => ctx.fs.write(path, ""), "chi's own");
    await never(() => ctx.fs.remove(path), "chi's own");
  }
  await never(() => ctx.fs.list("~/.local/state/chi"), "chi's own");
  await never(() => ctx.fs.remove("~/.local", { recursive: true }), "chi's own");
  equal(await ctx.fs.glob("~/**/{config.yml,log.jsonl,seen.txt}"), ["~/seen.txt"]);
});

test(".git", async (ctx) => {
  equal(await ctx.fs.read(".git/config"), "[core]");
  for (const path of [".git/config", ".GIT/hooks/pre-commit", "git-link/config", "nested/.git/config", "fresh/.git"]) {
    await never(() => ctx.fs.write(path, ""), ".git");
  }
  await never(() => ctx.fs.remove("nested", { recursive: true }), ".git");
  equal(await ctx.fs.read("nested/kept.txt"), "kept");
});

test("bundles' code", async (ctx) => {
  for (const path of ["{bundle_dir}/plugin.js", "{bundle_dir}/new.js", "dev-link/plugin.js"]) {
    await never(() => ctx.fs.write(path, ""), "a bundle's code");
    await never(() => ctx.fs.remove(path), "a bundle's code");
  }
});
