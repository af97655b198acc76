import { findIn, markersOf, scan } from "./scripts/scan.js";

const MAX_LISTED = 200;

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {import("chi").Context} ctx @param {string} path */
async function report(ctx, path) {
  const { findings, files } = await scan(ctx, path);
  const title = `${counted(findings.length, "open item")} in ${counted(files, "file")} searched`;
  ctx.card({
    id: "todos",
    title,
    body: markersOf(ctx)
      .map((marker) => `${marker}: ${findings.filter((finding) => finding.marker === marker).length}`)
      .join("\n"),
    actions: [{ label: "Scan again", command: `/todos ${path}` }],
  });
  const lines = findings.slice(0, MAX_LISTED).map(({ path, line, marker, text }) => `${path}:${line}: ${marker} ${text}`.trim());
  if (findings.length > MAX_LISTED) lines.push(`… and ${findings.length - MAX_LISTED} more; scan one folder to see them`);
  return [title, ...lines].join("\n");
}

/** @param {import("chi").Chi} chi */
export default function (chi) {
  chi.tool({
    name: "todo_scan",
    description: "List the TODO, FIXME and HACK comments in the working folder, with file and line.",
    parameters: { type: "object", properties: { path: { type: "string", description: "A file or folder; all by default." } } },
    targets: ({ path }) => ({ paths: [path || "."] }),
    run: ({ path }, ctx) => report(ctx, path || "."),
  });

  chi.command({
    name: "todos",
    description: "List the open items, without the model: /todos [PATH].",
    run: (path, ctx) => report(ctx, path || "."),
  });

  // Tell the user when the model leaves work for later.
  chi.on("after_tool_call", ({ tool, args, status }, ctx) => {
    if (status !== "ok" || (tool !== "write" && tool !== "edit")) return;
    const count = (/** @type {string} */ text) => findIn(args.path, text, markersOf(ctx)).length;
    const added = count(args.content ?? args.new_text) - count(args.old_text ?? "");
    if (added > 0) ctx.notify(`the model wrote ${counted(added, "open item")} in ${args.path}`);
  });

  chi.on("before_turn", (_, ctx) => ctx.notify(`watching for ${markersOf(ctx).join(", ")}`));
}
