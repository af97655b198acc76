import { assert, load, test } from "chi/test";

test("a fresh agent reviews, with tools that only look", async () => {
  const bundle = await load({
    tools: { execute: "+ i <= length" },
    replies: [{ call: "execute", args: { command: "git diff" } }, { call: "write", args: { path: "a.txt", content: "" } }, "a.js:3 reads past the end."],
  });
  assert.equal(await bundle.command("/review the last commit"), "a.js:3 reads past the end.");
  const { system, tools, messages } = bundle.requests.model.at(-1);
  assert.match(system, /You review code/);
  assert.deepEqual(tools, ["read", "execute"]);
  assert.deepEqual([messages[0].content, messages[2].content], ["Review the last commit.", "+ i <= length"]);
  assert.equal(await bundle.read("a.txt"), null);
});

test("the model learns of a review that failed", async () => {
  const bundle = await load({ replies: [new Error("overloaded")] });
  assert.match((await bundle.tool("review")).result, /did not finish: overloaded\n.*chi sessions show/);
});
