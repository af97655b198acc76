import { assert, load, test } from "chi/test";
import { findIn } from "../scripts/scan.js";

const files = {
  "src/a.js": "let a; // TODO: name it\n/* FIXME leaks */\n",
  "notes.md": "NOTE: soon\n",
  "node_modules/b/index.js": "// TODO: not ours\n",
};

test("a marker counts only as a word of its own", () => {
  assert.deepEqual(findIn("a.py", "TODOS = []\n# TODO: fill it", ["TODO"]), [{ path: "a.py", line: 2, marker: "TODO", text: "fill it" }]);
});

test("todo_scan lists the open items, and shows a card", async () => {
  const bundle = await load({ files });
  const { result } = await bundle.tool("todo_scan");
  assert.equal(result, "2 open items in 2 files searched\nsrc/a.js:1: TODO name it\nsrc/a.js:2: FIXME leaks");
  assert.equal(bundle.cards[0].body, "TODO: 1\nFIXME: 1\nHACK: 0");
  assert.match((await bundle.tool("todo_scan", { path: "~" })).result, /PermissionError/);
});

test("/todos follows the markers setting", async () => {
  const bundle = await load({ files, settings: { markers: "NOTE" } });
  assert.equal(await bundle.command("/todos notes.md"), "1 open item in 1 file searched\nnotes.md:1: NOTE soon");
  await assert.rejects(bundle.command("/todos absent"), /there is no file or folder absent/);
});

test("the user hears when the model leaves work for later", async () => {
  const bundle = await load();
  await bundle.turn("Write it.", [{ call: "write", args: { path: "b.js", content: "// TODO: all of it" } }, "Done."]);
  assert.deepEqual(
    bundle.notices.map(({ text }) => text),
    ["watching for TODO, FIXME, HACK", "the model wrote 1 open item in b.js"],
  );
});
