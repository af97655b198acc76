// Answers chi's calls: loads the bundle, and runs what it registered.
(function (/** @type {Host} */ host) {
  const { parse, stringify } = JSON;
  const context = host.module("ctx");
  const registry = host.module("registry");
  /** @type {Map<number, Call>} */
  const calls = new Map();

  /**
   * @param {any} thrown
   * @param {string} site where to point if what was thrown does not say
   */
  function describe(thrown, site) {
    try {
      if (thrown instanceof Error) {
        const message = String(thrown.message).slice(0, 65536);
        return { name: String(thrown.name), message, site: host.siteIn(String(thrown.stack)) || site };
      }
      return { message: host.module("console").format([thrown]).slice(0, 65536), site };
    } catch {
      return { message: "threw a value that cannot be shown", site };
    }
  }

  /** @param {unknown} thrown @param {string} when @param {string} site */
  function uncaught(thrown, when, site) {
    const failure = describe(thrown, site);
    host.uncaught(stringify({ ...failure, message: failure.message.replace(/$/m, ` (${when})`) }));
  }

  globalThis.queueMicrotask = (callback) => {
    if (typeof callback !== "function") throw new TypeError("queueMicrotask: want a function");
    Promise.resolve().then(() => void callback());
  };

  // The names by which compiled code finds what `using` disposes of.
  Object.defineProperties(Symbol, { dispose: { value: Symbol.for("Symbol.dispose") }, asyncDispose: { value: Symbol.for("Symbol.asyncDispose") } });
  // goja's own takes the locale for a radix, and throws.
  Number.prototype.toLocaleString = function (/** @type {unknown} */ _, /** @type {unknown} */ options) {
    return host.module("locale").formatNumber(Number(this), options);
  };

  /** Runs a timer. What its promises go on to do may be a call's work. @param {Function} callback @param {unknown[]} args */
  function fire(callback, ...args) {
    host.inTimer(true);
    try {
      callback(...args);
    } finally {
      host.inTimer(false);
    }
  }

  /** @param {Load} plan */
  async function load(plan) {
    context.serve(plan.methods);
    /** @type {Record<string, Record<string, any>>} */
    let modules = {};
    await host.evaluate()((handed) => (modules = handed));
    /** @param {string} file @param {string} example */
    const entry = (file, example) => {
      if (typeof modules[file].default === "function") return modules[file].default;
      throw new TypeError(`${file} has no function as its default export\nhint: write export default function ${example} { … }`);
    };
    const chi = registry.open(plan.events, context.create({ id: 0 }));
    if (plan.plugin) await entry(plan.plugin, "(chi)")(chi);
    for (const hook of plan.hooks) registry.on(hook.event, entry(hook.file, "(event, ctx)"), hook, hook.file);
    if (plan.provider) registry.provider(entry(plan.provider, "(source, ctx)"), plan.provider);
    registry.commit();
  }

  /** Runs a handler, and returns what it asked for through the event's functions. */
  async function handle(/** @type {Registration} */ handler, /** @type {any} */ event, /** @type {unknown} */ ctx) {
    /** @type {{action: string, text: string, scopes?: unknown}[]} */
    const effects = [];
    let over = false;
    const effect = (/** @type {string} */ action) => (/** @type {unknown} */ text, /** @type {any} */ options) => {
      if (over) throw new Error(`${action}() came after the handler had returned, and did nothing\nhint: await the work that leads to it`);
      if (action === "replace") context.checkReplace();
      effects.push({ action, text: String(text ?? ""), scopes: options?.scopes });
    };
    const { name } = handler.listed;
    if (name === "before_tool_call") event.guardrail = { deny: effect("deny"), ask: effect("ask") };
    if (name === "after_tool_call") Object.assign(event, { append: effect("append"), replace: effect("replace") });
    if (name === "after_turn") event.continue = effect("continue");
    await handler.run(event, ctx);
    over = true;
    return effects;
  }

  /** @type {Record<string, (target: Registration, input: any, ctx: unknown) => unknown>} */
  const invoke = {
    event: handle,
    targets: (tool, args, ctx) => tool.targets?.(args, ctx),
    command: (command, text, ctx) => command.run(text, ctx),
    provider: (provider, source, ctx) => provider.run(source, ctx),
    async tool(tool, args, ctx) {
      const value = await tool.run(args, ctx);
      return typeof value === "string" ? value : (stringify(value) ?? "");
    },
  };

  /** @param {number} id @param {string} method @param {string} body */
  async function call(id, method, body) {
    const current = { id };
    let site = "";
    calls.set(id, current);
    try {
      const { target, input } = parse(body);
      let result;
      if (method === "load") {
        site = input.plugin;
        await load(input);
      } else if (method !== "ping") {
        const registration = registry.get(target);
        site = registration?.listed.site;
        // One that was removed meanwhile answers null.
        result = await (registration && invoke[method](registration, input, context.create(current)));
      }
      registry.publish();
      host.finish(id, true, stringify(result) ?? "null");
    } catch (thrown) {
      host.finish(id, false, stringify(describe(thrown, site)));
    } finally {
      calls.delete(id);
    }
  }

  /** @param {number} id */
  function cancel(id) {
    const current = calls.get(id);
    if (!current) return;
    current.cancelled = true;
    current.controller?.abort();
  }

  return { call, cancel, fire, uncaught, settle: context.settle, setState: context.setState };
});
