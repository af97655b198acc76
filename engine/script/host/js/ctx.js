// Builds ctx. It only forwards: chi checks every request, and trusts nothing here.
(function (/** @type {Host} */ host) {
  const { parse, stringify } = JSON;
  /** @type {State} */
  let state;
  /** @type {{method: string, group?: string, name: string, answers: boolean}[]} */
  const members = [];
  /** @type {PropertyDescriptorMap} */
  const properties = {};
  /** @type {Map<number, (ok: boolean, value: any) => void>} */
  const pending = new Map();
  /** Requests that wait for room among the pending ones, oldest first. @type {Set<() => void>} */
  const queued = new Set();
  let lastID = 0;
  let lastSettings = "";

  /** @param {string} message */
  const refusal = (message) => Object.assign(new Error(message), { name: "PermissionError" });

  /** An Error would otherwise become {}. @param {string} _ @param {unknown} value */
  const readable = (_, value) => (value instanceof Error || typeof value === "bigint" ? String(value) : value);

  /** @param {Call} call @param {string} method @param {unknown[]} args @param {AbortSignal} [signal] */
  function request(call, method, args, signal) {
    const error = new Error(); // made now, while the stack still has the caller's line
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const id = ++lastID;
      const body = stringify(args);
      const abort = () => (queued.delete(send) ? reject(signal?.reason) : host.abort(id));
      function send() {
        try {
          host.request(id, call.id, method, body);
        } catch (/** @type {any} */ tooLarge) {
          return reject(Object.assign(error, { name: "RangeError", message: `ctx.${method}: ${tooLarge.message}` }));
        }
        pending.set(id, (ok, value) => {
          signal?.removeEventListener("abort", abort);
          if (ok) resolve(value);
          else reject(signal?.aborted ? signal.reason : Object.assign(error, value));
        });
      }
      signal?.addEventListener("abort", abort);
      if (pending.size < host.maxPending) send();
      else queued.add(send);
    });
  }

  /** @param {number} id @param {boolean} ok @param {string} body */
  function settle(id, ok, body) {
    const finish = pending.get(id);
    pending.delete(id);
    for (const send of queued) {
      if (pending.size >= host.maxPending) break;
      queued.delete(send);
      send();
    }
    finish?.(ok, body ? parse(body) : undefined);
  }

  /** @param {string} name */
  function getEnv(name) {
    if (Object.hasOwn(state.env, name)) return state.env[name] ?? undefined;
    const quoted = stringify(String(name));
    throw refusal(`ctx.env.get(${quoted}): no permission\nhint: add it to manifest.yml under permissions: env: [${quoted}]`);
  }

  /** @param {Call} call */
  function create(call) {
    /** @type {Ask} */
    const ask = (method, args, signal) => request(call, method, args, signal);
    /** @type {any} */
    const ctx = {
      env: { get: getEnv },
      get signal() {
        call.controller ??= new AbortController();
        if (call.cancelled) call.controller.abort();
        return call.controller.signal;
      },
    };
    for (const { method, group, name, answers } of members) {
      (group ? (ctx[group] ??= {}) : ctx)[name] = answers
        ? (/** @type {unknown[]} */ ...args) => ask(method, args)
        : (/** @type {unknown[]} */ ...args) => void host.tell(method, stringify(args, readable));
    }
    ctx.activity = (/** @type {unknown} */ id, /** @type {unknown} */ text) => host.module("activity").update(id, text);
    ctx.fetch = (/** @type {unknown} */ url, /** @type {unknown} */ init) => host.module("fetch").fetch(ask, url, init);
    (ctx.process ??= {}).spawn = (/** @type {unknown[]} */ ...args) => host.module("spawn").spawn(ask, args);
    return Object.defineProperties(ctx, properties);
  }

  return {
    create,
    settle,
    /** @param {Load["methods"]} methods those with a # are reached through a handle, not through ctx */
    serve(methods) {
      for (const [method, answers] of Object.entries(methods)) {
        const [name, group] = method.split(".").reverse();
        if (!method.includes("#")) members.push({ method, group, name, answers });
      }
    },
    /** @param {string} body */
    setState(body) {
      const settings = state?.properties.settings;
      state = parse(body);
      // The same object while it says the same, or a script's changes to it would vanish whenever the cost moved.
      const received = stringify(state.properties.settings);
      if (received === lastSettings) state.properties.settings = settings;
      lastSettings = received;
      for (const name of Object.keys(state.properties)) properties[name] ??= { enumerable: true, get: () => state.properties[name] };
    },
    checkReplace() {
      if (state.replaceRefusal) throw refusal(state.replaceRefusal);
    },
  };
});
