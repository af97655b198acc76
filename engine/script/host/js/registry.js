// The chi object, and the list of what a bundle has registered through it.
(function (/** @type {Host} */ host) {
  const { stringify } = JSON;
  /** @type {Map<number, Registration>} */
  const registrations = new Map();
  /** @type {string[]} */
  let events = [];
  let lastID = 0;
  let committed = false;
  let changed = false;

  /** Tells chi the whole list, if it has changed since the load took effect. */
  function publish() {
    if (!committed || !changed) return;
    changed = false;
    host.registry(stringify(Array.from(registrations.values(), ({ listed }) => listed)));
  }

  function touch() {
    if (committed && !changed) Promise.resolve().then(publish);
    changed = true;
  }

  /** @param {unknown} holds @param {string} message */
  function need(holds, message) {
    if (!holds) throw new TypeError(message);
  }

  /**
   * @param {string} kind
   * @param {Record<string, any>} fields
   * @param {Function} run
   * @param {Function} [targets]
   */
  function add(kind, fields, run, targets) {
    const { name, timeoutMs } = fields;
    need(timeoutMs === undefined || (Number.isFinite(timeoutMs) && timeoutMs > 0), `chi.${kind}: timeoutMs must be a positive number`);
    need(registrations.size < 1000, `chi.${kind}: a bundle may register 1000 things at most`);
    for (const { listed } of kind === "on" ? [] : registrations.values()) {
      need(listed.kind !== kind || listed.name !== name, `chi.${kind}: "${name}" is already registered at ${listed.site}`);
    }
    const id = ++lastID;
    const listed = { ...fields, id, kind, name, site: host.site() || fields.site, timeoutMs: Math.ceil(Math.min(timeoutMs ?? 0, 2 ** 31)) };
    registrations.set(id, { listed, run, targets });
    touch();
    return () => void (registrations.delete(id) && touch());
  }

  /** Checks what tools and commands have in common. @param {string} kind @param {any} spec */
  function common(kind, spec) {
    need(typeof spec === "object" && spec, `chi.${kind}: want an object with name, description and run`);
    const { name, description, timeoutMs } = spec;
    need(typeof name === "string" && name.length <= 64 && /^[\w-]+$/.test(name), `chi.${kind}: name must be 1 to 64 letters, digits, _ or -, not ${stringify(name)}`);
    need(typeof description === "string" || (kind === "command" && description === undefined), `chi.${kind}: ${name} needs a description`);
    need(typeof spec.run === "function", `chi.${kind}: ${name} needs a run function`);
    return { name, description, timeoutMs };
  }

  /** @param {any} spec */
  function tool(spec) {
    const fields = common("tool", spec);
    need(spec.targets === undefined || typeof spec.targets === "function", `chi.tool: ${spec.name}'s targets must be a function`);
    const { type = "object" } = spec.parameters ?? {};
    const isSchema = typeof (spec.parameters ?? {}) === "object" && !Array.isArray(spec.parameters) && type === "object";
    need(isSchema, `chi.tool: ${spec.name}'s parameters must be the JSON Schema of an object\nhint: write {type: "object", properties: {…}}`);
    const parameters = stringify({ type: "object", properties: {}, ...spec.parameters });
    return add("tool", { ...fields, parameters, hasTargets: !!spec.targets }, spec.run.bind(spec), spec.targets?.bind(spec));
  }

  /** @param {any} spec */
  function command(spec) {
    return add("command", { ...common("command", spec), anytime: !!spec.anytime }, spec.run.bind(spec));
  }

  /** @param {string} name @param {Function} handler @param {any} [options] @param {string} [site] */
  function on(name, handler, options, site) {
    need(events.includes(name), `chi.on: unknown event ${stringify(name)}\nhint: the events are ${events.join(", ")}`);
    need(typeof handler === "function", `chi.on: ${name} needs a handler function`);
    const priority = options?.priority ?? 100;
    need(Number.isFinite(priority), "chi.on: priority must be a number");
    return add("on", { name, priority, timeoutMs: options?.timeoutMs, site }, handler);
  }

  return {
    on,
    publish,
    provider: (/** @type {Function} */ run, /** @type {string} */ site) => add("provider", { name: "provider", site }, run),
    get: (/** @type {number} */ id) => registrations.get(id),
    /** @param {string[]} known @param {import("chi").Context} ctx @returns {import("chi").Chi} */
    open(known, ctx) {
      events = known;
      return { tool, command, on: (name, handler, options) => on(name, handler, options), ctx };
    },
    commit() {
      committed = changed = true;
    },
  };
});
