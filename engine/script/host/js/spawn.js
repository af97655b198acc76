// ctx.process.spawn: a handle on a process that chi holds.
(function () {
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
      async function next() {
        if (buffered.length === 0) buffered = (await ask("process.spawn#lines", [handle])).reverse();
        const value = buffered.pop();
        return value === undefined ? { value, done: true } : { value, done: false };
      }

      const exited = ask("process.spawn#exited", [handle]);
      exited.catch(() => {}); // nobody has to wait for it
      return {
        exited,
        write: (text) => writing(() => ask("process.spawn#write", [handle, text])),
        end: () => writing(() => ask("process.spawn#end", [handle])),
        stop: () => ask("process.spawn#stop", [handle]).then(() => exited),
        lines: () => ({
          next: () => reading(next),
          [Symbol.asyncIterator]() {
            return this;
          },
        }),
      };
    },
  };
});
