// console, which writes to the debug log, and for the author to the terminal.
(function (/** @type {Host} */ host) {
  const maxDepth = 4;
  const maxItems = 100;

  /** @param {Error} error */
  function showError(error) {
    const { site, stack } = JSON.parse(host.trace(String(error.stack)));
    return stack ? [String(error), ...stack].join("\n    at ") : [String(error), site].filter(Boolean).join(" at ");
  }

  /** @param {any} value @param {unknown[]} parents @returns {string} */
  function inspect(value, parents) {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "function") return `[Function ${value.name}]`;
    if (typeof value !== "object" || value === null || value instanceof RegExp) return String(value);
    if (value instanceof Error) return showError(value);
    if (value instanceof Date) return String(value.toJSON());
    if (parents.includes(value)) return "[Circular]";
    if (parents.length >= maxDepth) return "[…]";

    const isList = Symbol.iterator in value && !("next" in value);
    const shown = [];
    for (const item of isList ? value : Object.keys(value)) {
      if (shown.length === maxItems) {
        shown.push("…");
        break;
      }
      shown.push(isList ? inspect(item, [...parents, value]) : `${item}: ${inspect(value[item], [...parents, value])}`);
    }
    return isList ? `[${shown.join(", ")}]` : `{${shown.join(", ")}}`;
  }

  /** @param {unknown} value */
  const show = (value) => (typeof value === "string" ? value : inspect(value, []));

  /** @param {unknown[]} values */
  function format(values) {
    const [first, ...rest] = values;
    if (typeof first !== "string" || rest.length === 0) return values.map(show).join(" ");
    const filled = first.replace(/%[sdifoOj%]/g, (mark) => (mark === "%%" ? "%" : rest.length ? show(rest.shift()) : mark));
    return [filled, ...rest.map(show)].join(" ");
  }

  /** @param {string} level */
  const writer = (level) => (/** @type {unknown[]} */ ...values) => {
    host.tell(`log.${level}`, JSON.stringify(["console", { text: format(values).slice(0, 65536) }]));
  };

  const console = { debug: writer("debug"), log: writer("info"), info: writer("info"), warn: writer("warn"), error: writer("error") };
  return { console, format };
});
