const SYSTEM = `You review code that another agent or the user wrote. You cannot change anything.
Read the changes with git, and the code around them. Look for wrong behaviour, lost data and missing tests, not for matters of taste.
Answer with the findings, worst first, each with its file and line and a case that shows it. If there are none, say so.`;

/** @param {import("chi").Chi} chi */
export default function (chi) {
  /** @param {string | undefined} what @param {import("chi").Context} ctx */
  async function review(what, ctx) {
    const { id, status, answer, error } = await ctx.sessions.run({
      task: `Review ${what || "the changes that are not committed yet"}.`,
      system: SYSTEM,
      tools: ["read", "execute"],
      readOnly: true,
    });
    if (status !== "ok") throw chi.error(`the review did not finish: ${error}`, { hint: `chi sessions show ${id} prints how far it got` });
    return answer;
  }

  chi.command({ name: "review", description: "Have a fresh agent review changes: /review [WHAT].", run: review });
  chi.tool({
    name: "review",
    description: "Have a fresh agent review changes, and get its findings. It sees nothing of this conversation.",
    parameters: { type: "object", properties: { what: { type: "string", description: "The changes, and what they are meant to do. By default, all that is not committed" } } },
    run: ({ what }, ctx) => review(what, ctx),
  });
}
