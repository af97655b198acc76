import { start } from "./scripts/server.js";

/** To add a server, list its command under run in manifest.yml too. @type {{argv: string[], languages: Record<string, string>}[]} */
const SERVERS = [
  { argv: ["tsc", "--lsp", "--stdio"], languages: { ts: "typescript", tsx: "typescriptreact", js: "javascript", jsx: "javascriptreact" } },
  { argv: ["pyright-langserver", "--stdio"], languages: { py: "python" } },
];
const WAIT_MS = 20_000;
const MAX_LISTED = 20;

/** @param {import("chi").Chi} chi */
export default function (chi) {
  /** Each starts with its first file. One that fails is null, and stays off until a reload. @type {Map<object, ReturnType<typeof start> | null>} */
  const running = new Map();
  /** How many problems each file had when it was last checked. @type {Map<string, number>} */
  const counts = new Map();

  /** Gives null if no server can tell. @param {import("chi").Context} ctx @param {string} path */
  async function check(ctx, path) {
    const extension = path.slice(path.lastIndexOf(".") + 1);
    const kind = SERVERS.find(({ languages }) => Object.hasOwn(languages, extension));
    const root = ctx.repoRoot ?? ctx.cwd;
    if (!kind || !path.startsWith(`${root}/`)) return null;
    if (!running.has(kind)) running.set(kind, start(chi.ctx, kind.argv, root));
    /** @type {Promise<null>} */
    const late = new Promise((resolve) => setTimeout(resolve, WAIT_MS, null));
    try {
      return await Promise.race([late, running.get(kind)?.then((server) => server.diagnose(path, kind.languages[extension]))]);
    } catch (/** @type {any} */ error) {
      running.set(kind, null);
      ctx.notify(`${kind.argv[0]} is off until /reload: ${error.message}`, { level: "warn" });
      return null;
    }
  }

  chi.on(
    "after_tool_call",
    async ({ args, status, targets, append }, ctx) => {
      const found = status === "ok" && (await check(ctx, targets.paths[0]));
      if (!found) return;
      const problems = found.filter(({ severity = 1 }) => severity <= 2); // errors and warnings
      const lines = problems.slice(0, MAX_LISTED).map(({ range: { start }, message }) => `${args.path}:${start.line + 1}:${start.character + 1}: ${message}`);
      if (problems.length > MAX_LISTED) lines.push(`… and ${problems.length - MAX_LISTED} more`);
      if (problems.length > 0) append(`The language server reports:\n${lines.join("\n")}`);

      counts.set(targets.paths[0].replace(`${ctx.cwd}/`, ""), problems.length);
      const troubled = [...counts].filter(([, count]) => count > 0).slice(-MAX_LISTED);
      ctx.widget("problems", troubled.map(([path, count]) => `- \`${path}\`: ${count} to fix`).join("\n"));
    },
    { tools: ["write", "edit"], timeoutMs: WAIT_MS + 10_000 },
  );
}
