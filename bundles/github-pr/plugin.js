import { viewPullRequest } from "./scripts/gh.js";

/** How long the session's start waits for gh. A later answer reaches the model with a later request. */
const PATIENCE_MS = 100;

/** @param {import("chi").Context} ctx */
async function attachBranchPullRequest(ctx) {
  const branch = await ctx.process.run(["git", "branch", "--show-current"]);
  if (branch.code !== 0 || !branch.stdout.trim()) return;
  const { state, url } = await viewPullRequest(ctx, ["state", "url"]);
  if (state === "OPEN") await ctx.context.attach({ url, why: "the open pull request of this branch" });
}

/** @param {import("chi").Chi} chi */
export default function (chi) {
  chi.on("session_start", async (_, ctx) => {
    if (ctx.scratch || ctx.delegate || ctx.repoRoot === null) return;
    // On chi.ctx, since the lookup outlives this handler. Having no gh, login or pull request is no fault.
    const lookup = attachBranchPullRequest(chi.ctx).catch((error) => chi.ctx.log.debug("no pull request", { reason: String(error) }));
    await Promise.race([lookup, new Promise((resolve) => setTimeout(() => resolve(null), PATIENCE_MS))]);
  });
}
