// Where a pull request stands, from the JSON that gh prints.

/**
 * @typedef {{login?: string} | null} Author null for a deleted account
 * @typedef {{author: Author, body: string, state: string, submittedAt: string}} Review
 * @typedef {{author: Author, body: string, createdAt: string, isMinimized?: boolean}} Comment
 * @typedef {"failing" | "pending" | "passed" | "skipped" | "cancelled"} Outcome
 * @typedef {{name: string, outcome: Outcome, url: string}} Check
 *
 * @typedef {object} Run a check run, or a commit status, which has `context`, `state` and `targetUrl`
 * @property {string} [name]
 * @property {string} [workflowName]
 * @property {string} [event] what started its workflow, where gh tells
 * @property {string} [conclusion] empty until it has completed
 * @property {string} [detailsUrl]
 * @property {string} [startedAt]
 * @property {string} [context]
 * @property {string} [state]
 * @property {string} [targetUrl]
 */

/** @type {Record<string, Outcome | undefined>} */
const OUTCOMES = {
  SUCCESS: "passed",
  NEUTRAL: "skipped",
  SKIPPED: "skipped",
  CANCELLED: "cancelled",
  FAILURE: "failing",
  ERROR: "failing",
  TIMED_OUT: "failing",
  STARTUP_FAILURE: "failing",
  ACTION_REQUIRED: "failing",
};

/** @param {string | undefined} text */
export const oneLine = (text) => (text ?? "").slice(0, 300).replace(/\s+/g, " ").trim();

/** @param {{author: Author}} post */
export const authorOf = (post) => post.author?.login?.replace(/[^\w/[\]-]/g, "").slice(0, 50) || "ghost";

/** The reviews that stand: a mere comment leaves its author's earlier verdict as it is. @param {Review[]} reviews */
export function verdicts(reviews) {
  const decisive = reviews.filter((review) => review.state !== "COMMENTED");
  return [...new Map(decisive.map((review) => [authorOf(review), review])).values()];
}

/** @param {Run} run */
const nameOf = (run) => oneLine([run.workflowName, run.name || run.context].filter(Boolean).join(" / "));

/**
 * The latest attempt at each check, in name order, so that the text changes only when a check does.
 * A job counts once for each run of its workflow: passing for a push does not undo failing for the pull request.
 * @param {Run[]} runs @returns {Check[]}
 */
export function latestChecks(runs) {
  /** @type {Map<string, Check>} */
  const checks = new Map();
  for (const run of [...runs].sort((a, b) => compare(a.startedAt ?? "", b.startedAt ?? ""))) {
    const [name, url] = [nameOf(run), oneLine(run.detailsUrl || run.targetUrl)];
    const workflowRun = run.event ?? /\/actions\/runs\/(\d+)/.exec(url)?.[1] ?? "";
    checks.set(`${name}\n${workflowRun}`, { name, outcome: OUTCOMES[run.conclusion || run.state || ""] ?? "pending", url });
  }
  return [...checks.values()].sort((a, b) => compare(a.name, b.name) || compare(a.url, b.url));
}

/** Whether two checks have one name and differ, so that one may have replaced the other. @param {Check[]} checks in name order */
export const hasRivals = (checks) => checks.some((check, i) => check.name === checks[i + 1]?.name && check.outcome !== checks[i + 1].outcome);

/** Drops each check that a later run for the same event has replaced. @param {Check[]} checks @param {string[]} current their links */
export function withoutReplaced(checks, current) {
  const links = new Set(current);
  const confirmed = new Set(checks.filter((check) => links.has(check.url)).map((check) => check.name));
  return checks.filter((check) => links.has(check.url) || !confirmed.has(check.name));
}

/** @param {string} a @param {string} b */
const compare = (a, b) => Number(a > b) - Number(a < b);
