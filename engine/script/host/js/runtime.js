// Answers chi's calls: loads the bundle, and runs what it registered.
(function (/** @type {Host} */ host) {
  const { parse, stringify } = JSON;
  const registry = host.module("registry");
  /** @type {Map<number, Call>} */
  const calls = new Map();

  /** What ctx is made from. It is kept as chi sent it until a script wants ctx, which many never do. */
  const given = { methods: {}, state: "" };
  /** @type {any} */
  let context;
  function contextModule() {
    if (!context) {
      context = host.module("ctx");
      context.serve(given.methods);
      context.setState(given.state);
    }
    return context;
  }

  /** Every trap of a ctx is one of ctx.js, which also gets the call. @type {any} */
  const traps = {};
  for (const trap of ["get", "has", "getOwnPropertyDescriptor", "ownKeys", "preventExtensions"]) {
    traps[trap] = function (/** @type {object} */ ctx, /** @type {PropertyKey} */ name) {
      return contextModule().traps[trap](this.call, ctx, name);
    };
  }
  /** @param {Call} call @returns {any} */
  const contextFor = (call) => new Proxy({}, /** @type {any} */ ({ __proto__: traps, call }));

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
    given.methods = plan.methods;
    /** @type {Record<string, Record<string, any>>} */
    let modules = {};
    await host.evaluate()((handed) => (modules = handed));
    /** @param {string} file @param {string} example */
    const entry = (file, example) => {
      if (typeof modules[file].default === "function") return modules[file].default;
      throw new TypeError(`${file} has no function as its default export\nhint: write export default function ${example} { … }`);
    };
    const chi = registry.open(plan.events, contextFor({ id: 0 }));
    if (plan.plugin) await entry(plan.plugin, "(chi)")(chi);
    for (const hook of plan.hooks) registry.on(hook.event, entry(hook.file, "(event, ctx)"), hook, hook.file);
    if (plan.provider) registry.provider(entry(plan.provider, "(source, ctx)"), plan.provider);
    registry.commit();
  }

  /** Runs a handler, and returns what it asked for through the event's functions. */
  function handle(/** @type {Registration} */ handler, /** @type {any} */ event, /** @type {unknown} */ ctx) {
    /** @type {{action: string, text: string, scopes?: unknown}[]} */
    const effects = [];
    let over = false;
    const effect = (/** @type {string} */ action) => (/** @type {unknown} */ text, /** @type {any} */ options) => {
      if (over) throw new Error(`${action}() came after the handler had returned, and did nothing\nhint: await the work that leads to it`);
      if (action === "replace") contextModule().checkReplace();
      effects.push({ action, text: String(text ?? ""), scopes: options?.scopes });
    };
    const { name } = handler.listed;
    if (name === "before_tool_call") event.guardrail = { deny: effect("deny"), ask: effect("ask") };
    if (name === "after_tool_call") Object.assign(event, { append: effect("append"), replace: effect("replace") });
    if (name === "after_turn") event.continue = effect("continue");
    const finish = () => ((over = true), effects);
    // Most handlers return nothing, and need no turn of the microtask queue.
    const returned = handler.run(event, ctx);
    return returned === undefined ? finish() : Promise.resolve(returned).then(finish);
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
      /** @type {any} */
      let result;
      if (method === "load") {
        site = input.plugin;
        await load(input);
      } else if (method !== "ping") {
        const registration = registry.get(target);
        site = registration?.listed.site;
        // One that was removed meanwhile answers null.
        result = registration && invoke[method](registration, input, contextFor(current));
        if (typeof result?.then === "function") result = await result;
      }
      registry.publish();
      host.finish(id, true, stringify(result) ?? "null");
    } catch (thrown) {
      host.finish(id, false, stringify(host.module("failure").describe(thrown, site)));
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

  return {
    call,
    cancel,
    fire,
    uncaught: (/** @type {unknown[]} */ ...args) => host.module("failure").uncaught(...args),
    settle: (/** @type {unknown[]} */ ...args) => context.settle(...args),
    /** @param {string} body */
    setState(body) {
      given.state = body;
      context?.setState(body);
    },
  };
});
