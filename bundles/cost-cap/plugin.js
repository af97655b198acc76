const DEFAULT_CAP = 5;
const WARN_AT = 0.8;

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
  // What the user chose in this session holds until the setting itself changes.
  const chosen = await chi.ctx.store.get("chosen");
  /** @type {Cap} */
  let cap = chosen?.configured === configured ? chosen.cap : configured;

  /** @param {Cap} next */
  async function choose(next) {
    cap = next;
    await chi.ctx.store.set("chosen", { cap, configured });
  }

  chi.on("after_generation", async (event, ctx) => {
    if (cap === "off") return;
    if (event.usage.cost === null && (await firstTime(ctx, "unpriced", ctx.model))) {
      ctx.notify(`${ctx.model} has no price, so the cap cannot hold; give it one under hosts: in config.yml`, { level: "warn" });
    }
    if (ctx.cost !== null && reached(ctx.cost, cap * WARN_AT) && (await firstTime(ctx, "warned", cap))) {
      ctx.notify(`${dollars(ctx.cost)} spent, ${Math.round((100 * ctx.cost) / cap)}% of the ${dollars(cap)} cap`, { level: "warn" });
    }
  });

  chi.on("before_generation", async (_, ctx) => {
    if (cap === "off" || ctx.cost === null || !reached(ctx.cost, cap)) return;
    const status = `${dollars(ctx.cost)} spent, and the cap is ${dollars(cap)}`;
    const raised = ctx.cost + cap;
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
      if (text) {
        const next = parseCap(text);
        if (next === undefined) throw new Error(`want dollars above 0, or off, not "${text}"`);
        await choose(next);
      }
      const spent = ctx.cost === null ? "The cost is unknown" : `${dollars(ctx.cost)} spent`;
      return `${spent}; the cap is ${cap === "off" ? cap : dollars(cap)}.`;
    },
  });
}
