import { assert, load, test } from "chi/test";

function frame(message) {
  const body = JSON.stringify(message);
  return `Content-Length: ${new TextEncoder().encode(body).length}\r\nContent-Type: application/json\r\n\r\n${body}`;
}

/** A server that objects to each line with "bad" in it. */
function server(pulls) {
  let diagnostics;
  return {
    onInput(input) {
      const { id, method, params } = JSON.parse(input.split("\r\n\r\n")[1]);
      if (method === "initialize") return frame({ id, result: { capabilities: { diagnosticProvider: pulls } } });
      if (method === "textDocument/diagnostic") return frame({ id, result: { items: diagnostics } });
      const text = params.textDocument?.text ?? params.contentChanges?.[0].text;
      if (text === undefined) return;
      diagnostics = text.split("\n").flatMap((words, line) => (words.includes("bad") ? [{ range: { start: { line, character: 0 } }, message: `“${words}”` }] : []));
      const publish = (more) => frame({ method: "textDocument/publishDiagnostics", params: { ...params.textDocument, ...more } });
      if (!pulls) return publish({ version: -1, diagnostics: [] }) + publish({ diagnostics });
    },
  };
}

for (const [path, program, pulls] of [["a é.ts", "tsc", true], ["a é.py", "pyright-langserver", false]]) {
  test(`reports what ${program} finds, until it is fixed`, async () => {
    const bundle = await load({ processes: { [program]: server(pulls) } });
    const written = await bundle.tool("write", { path, content: "good\nbad é\n" });
    assert.ok(written.result.endsWith(`reports:\n${path}:2:1: “bad é”`), written.result);
    const edited = await bundle.tool("edit", { path, old_text: "bad", new_text: "fine" });
    assert.doesNotMatch(edited.result, /reports/);
    assert.deepEqual(bundle.widgets.map(({ markdown }) => markdown), [`- \`${path}\`: 1 to fix`, ""]);
    assert.equal(bundle.requests.processes.length, 1);
  });
}

test("a server that fails is reported once, and the writes go on", async () => {
  const bundle = await load({ processes: { tsc: { stderr: "unknown option", code: 1 } } });
  for (const path of ["a.ts", "b.ts", "notes.txt"]) assert.equal((await bundle.tool("write", { path, content: "bad" })).status, "ok");
  assert.deepEqual(bundle.notices, [{ level: "warn", text: "tsc is off until /reload: it ended with status 1: unknown option" }]);
});
