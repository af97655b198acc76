const NOT_LOGGED_IN = 4;
const TIMEOUT_MS = 50_000;
const MAX_BYTES = 8 << 20;

/**
 * Returns the given fields of a pull request: the one at `url`, or else the current branch's.
 * @param {import("chi").Context} ctx @param {string[]} fields @param {string} [url]
 */
export async function viewPullRequest(ctx, fields, url) {
  const argv = ["gh", "pr", "view", "--json", fields.join(","), ...(url ? ["--", url] : [])];
  const result = await ctx.process.run(argv, { timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES });
  if (result.timedOut) throw new Error(`gh gave no answer in ${TIMEOUT_MS / 1000} s`);
  if (result.code === NOT_LOGGED_IN) throw new Error("gh is not logged in; run gh auth login, or set GH_TOKEN");
  if (result.code !== 0) throw new Error(`gh failed: ${result.stderr.trim() || (result.signal ?? `exit status ${result.code}`)}`);
  if (result.truncated) throw new Error(`the pull request is larger than ${MAX_BYTES >> 20} MiB`);
  try {
    return JSON.parse(result.stdout);
  } catch {
    throw new Error("gh did not print JSON");
  }
}
