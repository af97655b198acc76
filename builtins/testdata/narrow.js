// A bundle with a little of everything: see TestNarrowGrantsStayNarrow.
import { equal, fails, test } from "./suite.js";

const refused = (action, ...texts) => fails(action, "PermissionError", ...texts);

test("read stops at its glob", async (ctx) => {
  equal([await ctx.fs.read("open/a.txt"), await ctx.fs.read("closed/../open/inner-link")], ["a", "a"]);
  for (const path of ["closed/b.txt", "open/../closed/b.txt", "open/file-link", "open/dir-link/b.txt", "open-not/c.txt"]) {
    await refused(() => ctx.fs.read(path), 'read: ["{project}/');
    await refused(() => ctx.fs.stat(path));
  }
  await refused(() => ctx.fs.read("open/../../outside.txt"), 'outside.txt"]');
  await refused(() => ctx.fs.read("open/outside-link"), 'outside.txt"]');
  await refused(() => ctx.fs.read("open/a.txt\0"));
});

test("list and glob show only what may be read", async (ctx) => {
  equal(await ctx.fs.glob("**"), ["docs/deep/d.md", "open/a.txt", "open/inner-link"]);
  for (const path of ["closed", "open/dir-link", "open/../.."]) await refused(() => ctx.fs.list(path));
  await refused(() => ctx.fs.glob("open/dir-link/*"));
});

test("list can walk down to what a glob grants", async (ctx) => {
  equal(await ctx.fs.list("docs"), [{ name: "deep", type: "directory" }]);
  equal(await ctx.fs.list("docs/deep"), [{ name: "d.md", type: "file" }]);
  for (const path of ["docs/deep/e.txt", "docs/deep/missing.txt"]) await refused(() => ctx.fs.stat(path));
});

test("write stops at its glob, and does not imply read", async (ctx) => {
  await ctx.fs.write("out/new/f.txt", "f");
  await refused(() => ctx.fs.read("out/new/f.txt"));
  for (const path of ["closed/b.txt", "out/../closed/b.txt", "out/file-link", "out/dangling-link", "out/dir-link/b.txt"]) {
    await refused(() => ctx.fs.write(path, "changed"), 'write: ["{project}/closed/');
  }
  for (const path of ["out/../closed/b.txt", "out/dir-link/b.txt", "out"]) await refused(() => ctx.fs.remove(path, { recursive: true }));
});

test("removing a link leaves what it leads to", async (ctx) => {
  await ctx.fs.remove("out/file-link");
  await ctx.fs.remove("out/dir-link", { recursive: true });
});

test("{bundle_dir} and {settings.KEY} name folders", async (ctx) => {
  equal((await ctx.fs.read("{bundle_dir}/manifest.yml")).startsWith("name: suite"), true);
  await refused(() => ctx.fs.read("{bundle_dir}/../other"));
  equal(await ctx.fs.read("~/notes/n.txt"), "n");
  await refused(() => ctx.fs.read("~/private.txt"));
});

test("run matches word by word, without a shell", async (ctx) => {
  equal((await ctx.process.run(["echo", "safe", "$HOME; *"])).stdout, "safe $HOME; *\n");
  for (const argv of [["echo"], ["echo", "safer"], ["echo safe"], ["/bin/echo", "safe"], ["sh", "-c", "echo safe"]]) {
    await refused(() => ctx.process.run(argv), "run: [");
    await refused(() => ctx.process.spawn(argv), "run: [");
  }
});

test("without shell, a process stays in the project", async (ctx) => {
  equal((await ctx.process.run(["pwd"], { cwd: "open" })).stdout, `${ctx.cwd}/open\n`);
  for (const cwd of ["..", "open/../..", "open/up-link", "~"]) {
    await refused(() => ctx.process.run(["pwd"], { cwd }), "shell: true");
    await refused(() => ctx.process.spawn(["pwd"], { cwd }), "shell: true");
  }
});

test("without shell, it sets only the variables that env lists", async (ctx) => {
  equal((await ctx.process.run(["printenv", "MY_TOKEN"], { env: { MY_TOKEN: "set" } })).stdout, "set\n");
  await refused(() => ctx.process.run(["printenv"], { env: { GIT_CONFIG_COUNT: "1" } }), 'env: ["GIT_CONFIG_COUNT"]');
  await fails(() => ctx.process.run(["printenv"], { env: { PYTHONPATH: "." } }), "may not set PYTHONPATH");
});

test("env reads and passes on only what it lists", async (ctx) => {
  equal([ctx.env.get("MY_TOKEN"), ctx.env.get("PYTHONPATH")], ["mine", undefined]);
  await refused(() => ctx.env.get("OTHER_TOKEN"), 'env: ["OTHER_TOKEN"]');
  equal((await ctx.process.run(["printenv"])).stdout.match(/^\w+_TOKEN=.*/gm), ["MY_TOKEN=mine"]);
});

test("net stops at its host and port, redirects included", async (ctx) => {
  const { near, far } = ctx.settings;
  equal((await ctx.fetch(`http://${near}/redirect?to=/echo`)).redirected, true);
  for (const url of [`http://${far}/`, `http://${near}@${far}/`, `http://${near}/redirect?to=http://${far}/`, `http://${near}/redirect?to=/redirect?to=//${far}/`]) {
    await refused(() => ctx.fetch(url), `net: ["${far}"]`);
  }
  await fails(() => ctx.fetch(`file://${ctx.cwd}/closed/b.txt`), "TypeError");
  await refused(() => ctx.fetch(`http://${near}/redirect?to=file://${ctx.cwd}/closed/b.txt`));
});
