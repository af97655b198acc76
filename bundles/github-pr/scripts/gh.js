const NOT_LOGGED_IN = 4;
const TIMEOUT_MS = 50_000;
const MAX_BYTES = 8 << 20;

/**
 * Returns the given fields of a pull request: the one at `url`, or else the current branch's.
 * @param {import("chi").Context} ctx @param {string[]} fields @param {string} [url]
 */
export function viewPullRequest(ctx, fields, url) {
  return askGh(ctx, ["gh", "pr", "view", "--json", fields.join(","), ...(url ? ["--", url] : [])]);
}

/**
 * Returns the links of the checks that stand, one for each workflow, job and event; or null if gh cannot tell.
 * @param {import("chi").Context} ctx @param {string} url @returns {Promise<string[] | null>}
 */
export async function currentCheckLinks(ctx, url) {
  try {
    /** @type {{link: string}[]} */
    const checks = await askGh(ctx, ["gh", "pr", "checks", "--json", "link", "--", url]);
    return checks.map((check) => check.link);
  } catch {
    return null; // an older gh has no --json there
  }
}

/** @param {import("chi").Context} ctx @param {string[]} argv */
async function askGh(ctx, argv) {
  const result = await ctx.process.run(argv, { timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES });
  if (result.timedOut) throw new Error(`gh gave no answer in ${TIMEOUT_MS / 1000} s`);
  if (result.code === NOT_LOGGED_IN) throw new Error("gh is not logged in; run gh auth login, or set GH_TOKEN");
  if (result.code !== 0) throw new Error(`gh failed: ${result.stderr.trim() || (result.signal ?? `exit status ${result.code}`)}`);
  if (result.truncated) throw new Error(`the pull request is larger than ${MAX_BYTES >> 20} MiB`);
  try {
    // Under CLICOLOR_FORCE or GH_FORCE_TTY, gh colours it. JSON itself never holds a raw escape character.
    return JSON.parse(result.stdout.replace(/\x1b\[[0-9;]*m/g, ""));
  } catch {
    throw new Error("gh did not print JSON");
  }
}
