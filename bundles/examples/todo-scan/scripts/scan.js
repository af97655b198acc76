const IGNORED = ["**/node_modules", "**/vendor", "**/dist", "**/target", "**/.venv"];
const MAX_FILE_BYTES = 512 * 1024;
const BATCH = 32;

/** @typedef {{path: string, line: number, marker: string, text: string}} Finding */

/**
 * The markers to look for: the `markers` setting, as a list or "A,B", or the usual ones.
 * @param {import("chi").Context} ctx
 */
export function markersOf(ctx) {
  return String(ctx.settings.markers ?? "").match(/\w+/g) ?? ["TODO", "FIXME", "HACK"];
}

/**
 * Finds the lines of `text` that hold a marker as a word of its own.
 * @param {string} path
 * @param {string} text
 * @param {string[]} markers
 * @returns {Finding[]}
 */
export function findIn(path, text, markers) {
  if (!markers.some((marker) => text.includes(marker)) || text.includes("\0")) return [];
  const pattern = new RegExp(`\\b(${markers.join("|")})\\b[:\\s]*(.*)`);
  return text.split("\n").flatMap((line, index) => {
    const match = markers.some((marker) => line.includes(marker)) && pattern.exec(line);
    if (!match) return [];
    const note = match[2].slice(0, 200).replace(/\s*(\*\/|-->)?\s*$/, "");
    return [{ path, line: index + 1, marker: match[1], text: note }];
  });
}

/**
 * Searches a file, or every text file below a folder.
 * @param {import("chi").Context} ctx
 * @param {string} root
 */
export async function scan(ctx, root) {
  const found = await ctx.fs.stat(root);
  if (!found) throw new Error(`there is no file or folder ${root}`);
  const literal = root.replace(/\/+$/, "").replace(/[\\*?[\]{}]/g, "\\$&");
  const paths = found.type === "directory" ? await ctx.fs.glob(`${literal}/**`, { ignore: IGNORED }) : [root];
  const markers = markersOf(ctx);

  /** @param {string} path */
  async function scanFile(path) {
    const file = await ctx.fs.stat(path);
    if (!file || file.size > MAX_FILE_BYTES) return [];
    return findIn(path, await ctx.fs.read(path).catch(() => ""), markers);
  }

  /** @type {Finding[]} */
  const findings = [];
  for (let done = 0; done < paths.length; done += BATCH) {
    ctx.signal.throwIfAborted();
    const batch = await Promise.all(paths.slice(done, done + BATCH).map(scanFile));
    for (const finding of batch.flat()) findings.push(finding);
  }
  return { findings, files: paths.length };
}
