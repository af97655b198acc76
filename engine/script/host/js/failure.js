// Words what a script threw, for chi.
(function (/** @type {Host} */ host) {
  /**
   * @param {any} thrown
   * @param {string} site where to point if what was thrown does not say
   */
  function describe(thrown, site) {
    try {
      if (thrown instanceof Error) {
        const { hint, kind, permission } = /** @type {any} */ (thrown);
        const [message, shownHint] = [String(thrown.message), `\nhint: ${hint}`];
        const hinted = typeof hint === "string" && message.endsWith(shownHint);
        const trace = JSON.parse(host.trace(String(thrown.stack)));
        return {
          name: String(thrown.name),
          message: (hinted ? message.slice(0, -shownHint.length) : message).slice(0, 65536),
          hint: hinted ? hint.slice(0, 65536) : undefined,
          kind: typeof kind === "string" ? kind.slice(0, 64) : undefined,
          permission: typeof permission === "string" ? permission.slice(0, 64) : undefined,
          site: trace.site || site,
          stack: trace.stack,
        };
      }
      return { message: host.module("console").format([thrown]).slice(0, 65536), site };
    } catch {
      return { message: "threw a value that cannot be shown", site };
    }
  }

  /** @param {unknown} thrown @param {string} when @param {string} site */
  function uncaught(thrown, when, site) {
    const failure = describe(thrown, site);
    return { ...failure, message: failure.message.replace(/$/m, ` (${when})`) };
  }

  return { describe, uncaught };
});
