// What the Go code can do only from JavaScript. Every host compiles this at its
// start, so whatever else is written in JavaScript waits in a file of its own.
(function (/** @type {Host} */ host) {
  /** Every trap of a ctx is one of ctx.js, and the proxy's handler is the Call. @type {any} */
  const traps = {};
  for (const trap of ["get", "has", "getOwnPropertyDescriptor", "ownKeys", "preventExtensions"]) {
    traps[trap] = function (/** @type {object} */ ctx, /** @type {PropertyKey} */ name) {
      return host.context().traps[trap](this, ctx, name);
    };
  }

  globalThis.queueMicrotask = (callback) => {
    if (typeof callback !== "function") throw new TypeError("queueMicrotask: want a function");
    Promise.resolve().then(() => void callback());
  };
  // The names by which compiled code finds what `using` disposes of.
  Object.defineProperties(Symbol, { dispose: { value: Symbol.for("Symbol.dispose") }, asyncDispose: { value: Symbol.for("Symbol.asyncDispose") } });

  return {
    // Taken now, before a script can replace them.
    stringify: JSON.stringify,
    Error,
    /** goja runs the microtasks when the outermost function returns. */
    frame: () => host.work(),
    /** @param {number} id @returns {Call} */
    newCall: (id) => /** @type {Call} */ ({ __proto__: traps, id }),
    /** @param {any} call */
    contextFor: (call) => new Proxy({}, call),
    /** @param {unknown} value @param {(fulfilled: boolean, outcome: unknown) => void} settled */
    async wait(value, settled) {
      try {
        value = await value;
      } catch (thrown) {
        return settled(false, thrown);
      }
      settled(true, value);
    },
  };
});
