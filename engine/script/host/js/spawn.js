// ctx.process.spawn: a handle on a process that chi holds.
(function (/** @type {Host} */ host) {
  return {
    /** @param {Ask} ask @param {unknown[]} args @returns {Promise<import("chi").ChildProcess>} */
    async spawn(ask, args) {
      const handle = await ask("process.spawn", args);
      /** @type {string[]} lines not yet handed out, newest first */
      let buffered = [];

      /** chi serves requests at once, so those that must keep their order take turns. */
      function inTurn() {
        /** @type {Promise<unknown>} */
        let last = Promise.resolve();
        return (/** @type {() => Promise<any>} */ step) => {
          const result = last.then(step);
          last = result.catch(() => {});
          return result;
        };
      }
      const writing = inTurn();
      const reading = inTurn();

      /** @returns {Promise<IteratorResult<string, undefined>>} */
      async function nextLine() {
        if (buffered.length === 0) buffered = (await ask("process.spawn#lines", [handle])).reverse();
        const value = buffered.pop();
        return value === undefined ? { value, done: true } : { value, done: false };
      }

      /** @returns {Promise<IteratorResult<Uint8Array, undefined>>} */
      async function nextChunk() {
        const chunk = await ask("process.spawn#chunk", [handle]);
        return chunk ? { value: new Uint8Array(host.bytesFromBase64(chunk)), done: false } : { value: undefined, done: true };
      }

      /** The way that stdout is read. Lines are taken ahead, so chunks would miss them. */
      let readAs = "";
      /** @template T @param {string} way @param {() => Promise<IteratorResult<T, undefined>>} step @returns {AsyncIterableIterator<T>} */
      function output(way, step) {
        if ((readAs ||= way) !== way) throw new TypeError(`${way}(): the output is being read with ${readAs}() already`);
        return {
          next: () => reading(step),
          [Symbol.asyncIterator]() {
            return this;
          },
        };
      }

      /** @param {string | Uint8Array} data */
      function write(data) {
        const [method, body] = data instanceof Uint8Array ? ["writeBytes", host.bytesToBase64(data)] : ["write", data];
        return writing(() => ask(`process.spawn#${method}`, [handle, body]));
      }

      const exited = ask("process.spawn#exited", [handle]);
      exited.catch(() => {}); // nobody has to wait for it
      return {
        exited,
        write,
        end: () => writing(() => ask("process.spawn#end", [handle])),
        stop: () => ask("process.spawn#stop", [handle]).then(() => exited),
        lines: () => output("lines", nextLine),
        chunks: () => output("chunks", nextChunk),
      };
    },
  };
});
