// A bundle that asked for nothing.
import { equal, fails, test } from "./suite.js";

const refusals = {
  "fs.read": [(ctx) => ctx.fs.read("a.txt"), 'read: ["{project}/a.txt"]'],
  "fs.read of a missing file": [(ctx) => ctx.fs.read("missing"), 'read: ["{project}/missing"]'],
  "fs.stat": [(ctx) => ctx.fs.stat("a.txt"), 'read: ["{project}/a.txt"]'],
  "fs.list": [(ctx) => ctx.fs.list(), 'read: ["{project}/**"]'],
  "fs.glob": [(ctx) => ctx.fs.glob("**/*"), 'read: ["{project}/**"]'],
  "fs.write": [(ctx) => ctx.fs.write("a.txt", ""), 'write: ["{project}/a.txt"]'],
  "fs.remove": [(ctx) => ctx.fs.remove("a.txt"), 'write: ["{project}/a.txt"]'],
  "process.run": [(ctx) => ctx.process.run(["touch", "ran.txt"]), 'run: ["touch"]'],
  "process.spawn": [(ctx) => ctx.process.spawn(["touch", "ran.txt"]), 'run: ["touch"]'],
  fetch: [(ctx) => ctx.fetch(`http://${ctx.settings.far}/`), 'net: ["127.0.0.1:'],
  "env.get": [(ctx) => ctx.env.get("HOME"), 'env: ["HOME"]'],
  "mcp.servers": [(ctx) => ctx.mcp.servers(), "mcp: true"],
  "mcp.tools": [(ctx) => ctx.mcp.tools("any"), "mcp: true"],
  "mcp.call": [(ctx) => ctx.mcp.call("any", "tool"), "mcp: true"],
  askModel: [(ctx) => ctx.askModel({ prompt: "hi" }), "model: true"],
};
for (const [name, [call, line]] of Object.entries(refusals)) {
  test(`${name} is refused`, (ctx) => fails(() => call(ctx), "PermissionError", `manifest.yml under permissions: ${line}`));
}

test("a refusal is an Error, and comes through the promise", async (ctx) => {
  equal(await ctx.fs.read("a.txt").catch((error) => error instanceof Error), true);
});

test("env.get knows no inherited names", (ctx) => fails(() => ctx.env.get("constructor"), "PermissionError"));
