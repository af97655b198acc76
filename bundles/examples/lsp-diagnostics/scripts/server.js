// The part of the Language Server Protocol that diagnostics need.
import { connect } from "./rpc.js";

/** @typedef {{range: {start: {line: number, character: number}}, message: string, severity?: number}} Diagnostic */

/** @param {string} path */
const uriOf = (path) => `file://${path.split("/").map(encodeURIComponent).join("/")}`;

/** @param {import("chi").Context} ctx @param {string[]} argv @param {string} root */
export async function start(ctx, argv, root) {
  /** The files that the server has been given, by path. @type {Map<string, {text: string, version: number, heard?(found: Diagnostic[]): void}>} */
  const open = new Map();
  let lastVersion = 0;

  const rpc = connect(await ctx.process.spawn(argv, { cwd: root }), (method, params) => {
    if (method === "workspace/configuration") return params.items.map(() => null);
    if (method !== "textDocument/publishDiagnostics") return;
    const file = open.get(decodeURIComponent(new URL(params.uri).pathname));
    if (file && (params.version ?? file.version) === file.version) file.heard?.(params.diagnostics);
  });
  const { capabilities } = await rpc.request("initialize", {
    processId: null,
    rootUri: uriOf(root),
    workspaceFolders: [{ uri: uriOf(root), name: "project" }],
    capabilities: { textDocument: { diagnostic: {}, publishDiagnostics: { versionSupport: true } } },
  });
  rpc.notify("initialized", {});

  /** @param {string} path @param {string} text @param {string} [languageId] */
  function give(path, text, languageId) {
    const textDocument = { uri: uriOf(path), version: ++lastVersion };
    if (open.has(path)) rpc.notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    else rpc.notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
    open.set(path, { text, version: lastVersion });
  }

  /** The server believes what it was given, and a command may have changed or removed those files since. @param {string} except */
  async function refresh(except) {
    for (const [path, file] of open) {
      const text = path === except ? file.text : await ctx.fs.read(path).catch(() => null);
      if (text === null) {
        open.delete(path);
        rpc.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
      } else if (text !== file.text) give(path, text);
    }
  }

  return {
    /** @param {string} path @param {string} languageId @returns {Promise<Diagnostic[]>} */
    async diagnose(path, languageId) {
      await refresh(path);
      give(path, await ctx.fs.read(path), languageId);
      // A server either answers when it is asked, or sends them by itself.
      if (capabilities.diagnosticProvider) return (await rpc.request("textDocument/diagnostic", { textDocument: { uri: uriOf(path) } })).items;
      return Promise.race([rpc.ended, new Promise((heard) => Object.assign(open.get(path) ?? {}, { heard }))]);
    },
  };
}
