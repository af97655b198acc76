// AbortController and AbortSignal.
(function (/** @type {Host} */ host) {
  /** @param {string} name @param {string} message */
  const named = (name, message) => new (host.module("web").DOMException)(message, name);

  /** @type {(signal: AbortSignal, reason: unknown) => void} */
  let abort;

  class AbortSignal {
    #aborted = false;
    /** @type {unknown} */
    #reason;
    /** @type {Set<Function>} */
    #listeners = new Set();
    /** @type {Function | null} */
    onabort = null;

    static {
      abort = (signal, reason) => {
        if (signal.#aborted) return;
        signal.#aborted = true;
        signal.#reason = reason === undefined ? named("AbortError", "the operation was aborted") : reason;
        for (const listener of [signal.onabort, ...signal.#listeners]) {
          if (listener !== signal.onabort && !signal.#listeners.has(/** @type {Function} */ (listener))) continue;
          try {
            listener?.call(signal, { type: "abort", target: signal });
          } catch (thrown) {
            Promise.reject(thrown); // reported, while the other listeners still run
          }
        }
        signal.#listeners.clear();
      };
    }

    /** @param {unknown} [reason] */
    static abort(reason) {
      const signal = new AbortSignal();
      abort(signal, reason);
      return signal;
    }

    /** @param {number} milliseconds */
    static timeout(milliseconds) {
      const signal = new AbortSignal();
      setTimeout(() => abort(signal, named("TimeoutError", "the operation timed out")), milliseconds);
      return signal;
    }

    /** @param {Iterable<AbortSignal>} signals */
    static any(signals) {
      const first = new AbortSignal();
      for (const signal of signals) {
        if (signal.aborted) abort(first, signal.reason);
        signal.addEventListener("abort", () => abort(first, signal.reason));
      }
      return first;
    }

    get aborted() {
      return this.#aborted;
    }

    get reason() {
      return this.#reason;
    }

    throwIfAborted() {
      if (this.#aborted) throw this.#reason;
    }

    /** @param {string} type @param {Function} listener */
    addEventListener(type, listener) {
      if (type === "abort") this.#listeners.add(listener);
    }

    /** @param {string} type @param {Function} listener */
    removeEventListener(type, listener) {
      if (type === "abort") this.#listeners.delete(listener);
    }
  }

  class AbortController {
    signal = new AbortSignal();

    /** @param {unknown} [reason] */
    abort(reason) {
      abort(this.signal, reason);
    }
  }

  return { AbortController, AbortSignal };
});
