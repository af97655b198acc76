const DEFAULT_CAP = 5;
const WARN_AT = 0.8;
// Where no price is known, this many tokens count as a dollar.
const TOKENS_PER_DOLLAR = 1e6;
// Their models cost nothing. Any other host on this machine may be a gateway to one that does.
const FREE_HOSTS = ["ollama", "llamacpp", "lmstudio", "vllm"];

/**
 * @typedef {number | "off"} Cap in US dollars
 * @typedef {import("chi").Context} Context
 */

/** @param {unknown} value @returns {Cap | undefined} */
function parseCap(value) {
  const text = String(value).trim().toLowerCase();
  if (text === "off" || value === false) return "off";
  const amount = Number(text.replace(/^\$/, ""));
  return amount > 0 && Number.isFinite(amount) ? amount : undefined;
}

/** @param {number} amount */
const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** Sums of prices are not exact: 0.7 + 0.1 must reach 0.8. @param {number} cost @param {number} mark */
const reached = (cost, mark) => cost >= mark * (1 - 1e-9);

/** @param {Context} ctx */
const isFree = (ctx) => FREE_HOSTS.includes(ctx.model.split(":")[0]);

/** What counts against the cap, in dollars and in words. @param {Context} ctx */
function spending(ctx) {
  const cost = ctx.cost ?? 0;
  const tokens = isFree(ctx) ? 0 : ctx.unpricedTokens;
  if (tokens === 0) return { spent: cost, text: `${dollars(cost)} spent` };
  const guess = tokens / TOKENS_PER_DOLLAR;
  const unpriced = `${String(tokens).replace(/\B(?=(\d{3})+$)/g, ",")} tokens with no price, which count as ${dollars(guess)}`;
  return { spent: cost + guess, text: cost > 0 ? `${dollars(cost)} spent, and ${unpriced}` : unpriced };
}

/** Reports whether this is the first time in the session that `key` has `value`. @param {Context} ctx @param {string} key @param {unknown} value */
async function firstTime(ctx, key, value) {
  if ((await ctx.store.get(key)) === value) return false;
  await ctx.store.set(key, value);
  return true;
}

/** @param {import("chi").Chi} chi */
export default async function (chi) {
  const setting = chi.ctx.settings.cap ?? DEFAULT_CAP;
  const configured = parseCap(setting) ?? DEFAULT_CAP;
  if (parseCap(setting) === undefined) {
    chi.ctx.notify(`cap must be dollars above 0, or off, not ${JSON.stringify(setting)}; using ${dollars(DEFAULT_CAP)}`, { level: "warn" });
  }
  // What the user chose holds for the session and its forks, until the setting itself changes.
  const key = `chosen:${chi.ctx.rootSessionId}`;
  const chosenAlone = await chi.ctx.store.get("chosen"); // where chi 0.1.0 kept it
  /** @type {Cap} */
  let cap = configured;

  /** Another process may have changed the cap. */
  async function refresh() {
    const chosen = (await chi.ctx.store.get(key, { scope: "bundle" })) ?? chosenAlone;
    if (chosen?.configured === configured) cap = chosen.cap;
  }

  /** @param {Cap} next */
  async function choose(next) {
    cap = next;
    await chi.ctx.store.set(key, { cap, configured }, { scope: "bundle" });
  }

  chi.on("after_generation", async (event, ctx) => {
    if (cap === "off") return;
    if (event.usage.cost === null && !isFree(ctx) && (await firstTime(ctx, "unpriced", ctx.model))) {
      ctx.notify(`${ctx.model} has no price, so a million tokens count as $1; give it one under hosts: in config.yml`, { level: "warn" });
    }
    const { spent, text } = spending(ctx);
    if (reached(spent, cap * WARN_AT) && (await firstTime(ctx, "warned", cap))) {
      ctx.notify(`${text}, ${Math.round((100 * spent) / cap)}% of the ${dollars(cap)} cap`, { level: "warn" });
    }
  });

  chi.on("before_generation", async (_, ctx) => {
    await refresh();
    const { spent, text } = spending(ctx);
    if (cap === "off" || !reached(spent, cap)) return;
    const status = `${text}, and the cap is ${dollars(cap)}`;
    const raised = spent + cap;
    const answer = await ctx.ask({
      header: "Cost cap",
      question: `${status}. Go on?`,
      options: [`Raise the cap to ${dollars(raised)}`, "Turn the cap off for this session", "Stop"],
      userOnly: true,
    });
    const choice = answer?.selectedIndices[0];
    if (choice === 0) await choose(raised);
    else if (choice === 1) await choose("off");
    else ctx.stopTurn(`${status}; raise it with /cap N or --set cost-cap.cap=N`);
  });

  chi.command({
    name: "cap",
    description: "Show the session's cost, or set its cap: /cap 10, /cap off.",
    anytime: true,
    async run(text, ctx) {
      await refresh();
      if (text) {
        const next = parseCap(text);
        if (next === undefined) throw new Error(`want dollars above 0, or off, not "${text}"`);
        await choose(next);
      }
      return `${spending(ctx).text}; the cap is ${cap === "off" ? cap : dollars(cap)}.`;
    },
  });
}
