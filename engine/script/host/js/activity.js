// ctx.activity. A loop may report every item: chi gets the latest text a few
// times a second, and so does not take the bundle's progress for a flood.
(function (/** @type {Host} */ host) {
  const pauseMs = 500;
  /** The activities that were sent a moment ago, with any text that waits. @type {Map<unknown, {timer: number, held?: string}>} */
  const pausing = new Map();

  /** @param {unknown} id @param {string} body */
  function show(id, body) {
    host.tell("activity", body);
    const timer = setTimeout(() => {
      const held = pausing.get(id)?.held;
      pausing.delete(id);
      if (held) show(id, held);
    }, pauseMs);
    pausing.set(id, { timer });
  }

  return {
    /** @param {unknown} id @param {unknown} text */
    update(id, text) {
      const body = JSON.stringify([id, text]);
      const pause = pausing.get(id);
      if ((text ?? "") === "") {
        clearTimeout(pause?.timer);
        pausing.delete(id);
        host.tell("activity", body);
      } else if (pause) pause.held = body;
      else show(id, body);
    },
  };
});
