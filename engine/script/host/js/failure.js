// Words what a script threw, for chi.
(function (/** @type {Host} */ host) {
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
    return { ...failure, message: failure.message.replace(/$/m, ` (${when})`) };
  }

  return { describe, uncaught };
});
