import { currentCheckLinks, viewPullRequest } from "./gh.js";
import { authorOf, hasRivals, latestChecks, oneLine, verdicts, withoutReplaced } from "./review.js";

/**
 * @typedef {import("./review.js").Review} Review
 * @typedef {import("./review.js").Comment} Comment
 * @typedef {import("./review.js").Check} Check
 */

const FIELDS = ["title", "state", "isDraft", "author", "body", "baseRefName", "headRefName", "headRefOid", "reviews", "comments", "statusCheckRollup"];

// In characters. They keep the text below a snapshot's 1 MiB.
const MAX_BODY = 20_000;
const MAX_SECTION = 80_000;

const MAX_FAILURES = 100;
const MAX_NAMES = 3;

/** @type {import("chi").Provider} */
export default async function (source, ctx) {
  const [, owner, repo, number] = source.groups;
  const url = `https://github.com/${owner}/${repo}/pull/${number}`;
  const pr = await viewPullRequest(ctx, FIELDS, url);
  const state = pr.state === "OPEN" && pr.isDraft ? "draft" : words(pr.state);
  /** A pending review is the user's own, not yet sent. @type {Review[]} */
  const reviews = (pr.reviews ?? []).filter((/** @type {Review} */ review) => review.state !== "PENDING");
  /** @type {Comment[]} */
  const comments = (pr.comments ?? []).filter((/** @type {Comment} */ comment) => !comment.isMinimized);
  let checks = latestChecks(pr.statusCheckRollup ?? []);
  if (hasRivals(checks)) checks = withoutReplaced(checks, (await currentCheckLinks(ctx, url)) ?? []);
  const alarms = alarmsOf(state, oneLine(pr.headRefOid).slice(0, 12), reviews, checks);

  const header = [
    `Title: ${oneLine(pr.title)}`,
    `URL: ${url}`,
    `State: ${state}`,
    `Author: ${authorOf(pr)}`,
    `Branch: ${oneLine(pr.headRefName)} into ${oneLine(pr.baseRefName)}`,
    ...alarms,
  ];
  const text = [
    header.join("\n"),
    section("Description", pr.body?.trim() ? [quote(pr.body)] : []),
    section("Checks", checks.map((check) => `- ${check.outcome}: ${check.name} ${check.url}`.trim())),
    section("Reviews", reviews.map((review) => post(`${authorOf(review)}, ${review.submittedAt}: ${words(review.state)}`, review.body))),
    section("Comments", comments.map((comment) => post(`${authorOf(comment)}, ${comment.createdAt}`, comment.body))),
  ].join("\n\n");

  // Only the last header counts, where nobody's words can start a line.
  const known = source.previous?.split("\n\n", 1)[0].split("\n");
  const wake = known !== undefined && alarms.some((alarm) => !known.includes(alarm));
  return { text: `${text}\n`, summary: summarize(state, reviews, comments, checks), wake };
}

/**
 * A header line for each thing worth a wake, worded to differ when it happens anew.
 * @param {string} state @param {string} commit @param {Review[]} reviews @param {Check[]} checks
 */
function alarmsOf(state, commit, reviews, checks) {
  if (state === "merged" || state === "closed") return [`Attention: it was ${state}`];
  const requests = verdicts(reviews).filter((review) => review.state === "CHANGES_REQUESTED");
  const failures = checks.filter((check) => check.outcome === "failing").slice(0, MAX_FAILURES);
  return [
    ...requests.map((review) => `Attention: ${authorOf(review)} requested changes at ${review.submittedAt}`),
    ...failures.map((check) => `Attention: on commit ${commit}, a check fails: ${check.name}`.trim()),
  ];
}

/**
 * Counts, authors and states: never a title, a body or a check's name, which others wrote. It
 * says where things stand rather than what moved, so it is right for several changes told as one.
 * @param {string} state @param {Review[]} reviews @param {Comment[]} comments @param {Check[]} checks
 */
function summarize(state, reviews, comments, checks) {
  const parts = [state];
  const tally = ["failing", "pending", "passed", "cancelled", "skipped"].flatMap((outcome) => {
    const count = checks.filter((check) => check.outcome === outcome).length;
    return count ? [`${count} ${outcome}`] : [];
  });
  if (tally.length) parts.push(`checks: ${tally.join(", ")}`);
  for (const verdict of ["CHANGES_REQUESTED", "APPROVED"]) {
    const names = verdicts(reviews).filter((review) => review.state === verdict).map(authorOf);
    const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
    if (names.length) parts.push(`${words(verdict)} by ${names.slice(0, MAX_NAMES).join(", ")}${more}`);
  }
  return [...parts, ...countPosts("review", reviews), ...countPosts("comment", comments)].join("; ");
}

/** @param {string} noun @param {(Review | Comment)[]} posts */
function countPosts(noun, posts) {
  const last = posts.at(-1);
  if (!last) return [];
  return [posts.length === 1 ? `1 ${noun}, by ${authorOf(last)}` : `${posts.length} ${noun}s, the last by ${authorOf(last)}`];
}

/** Keeps the last entries that fit. @param {string} title @param {string[]} entries */
function section(title, entries) {
  let first = entries.length;
  for (let room = MAX_SECTION; first > 0 && entries[first - 1].length < room; first--) room -= entries[first - 1].length + 1;
  const kept = entries.slice(first);
  if (first > 0) kept.unshift(`(${first} more, left out for length)`);
  return `## ${title}\n${kept.join("\n") || "(none)"}`;
}

/** @param {string} heading @param {string} body */
const post = (heading, body) => `### ${heading}${body?.trim() ? `\n${quote(body)}` : ""}`;

/** Marks each line, so that none can pass for a heading or for somebody else's. @param {string} body */
function quote(body) {
  const lines = body.slice(0, MAX_BODY).trim().split(/\r\n|\r|\n/);
  return lines.map((line) => `> ${line}`).join("\n") + (body.length > MAX_BODY ? "\n(cut for length)" : "");
}

/** "CHANGES_REQUESTED" reads "changes requested". @param {string} state */
const words = (state) => oneLine(state).toLowerCase().replaceAll("_", " ");
