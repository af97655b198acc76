// JSON-RPC as a language server speaks it: each message follows a header that gives its length in bytes.

/** Calls hear with each message, however the output is cut into chunks. @param {import("chi").ChildProcess} child @param {(message: any) => void} hear */
async function readMessages(child, hear) {
  const decoder = new TextDecoder();
  let held = new Uint8Array();
  for await (const chunk of child.chunks()) {
    const all = new Uint8Array(held.length + chunk.length);
    all.set(held);
    all.set(chunk, held.length);
    for (held = all; ; ) {
      const header = /^[^{]*content-length: *(\d+)[^{]*?\r\n\r\n/i.exec(decoder.decode(held.subarray(0, 500)));
      const end = header ? header[0].length + Number(header[1]) : Infinity;
      if (!header || held.length < end) break;
      hear(JSON.parse(decoder.decode(held.subarray(header[0].length, end))));
      held = held.subarray(end);
    }
  }
}

/**
 * @param {import("chi").ChildProcess} child
 * @param {(method: string, params: any) => unknown} serve hears the server's notifications, and answers its requests
 */
export function connect(child, serve) {
  /** @type {Map<number, (reply: any) => void>} */
  const waiting = new Map();
  let lastID = 0;

  /** @param {object} message */
  function send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    child.write(`Content-Length: ${new TextEncoder().encode(body).length}\r\n\r\n${body}`).catch(() => {}); // ended says why
  }

  /** Rejects once the server has gone. @type {Promise<never>} */
  const ended = readMessages(child, (message) => {
    if (message.method === undefined) return waiting.get(message.id)?.(message);
    const result = serve(message.method, message.params) ?? null;
    if (message.id !== undefined) send({ id: message.id, result });
  }).then(async () => {
    const { code, stderr } = await child.exited;
    throw new Error(`it ended with status ${code}: ${stderr.trim().slice(-500)}`);
  });
  ended.catch(() => {}); // the next request reports it

  return {
    ended,
    /** @param {string} method @param {object} params */
    notify: (method, params) => send({ method, params }),
    /** @param {string} method @param {object} params */
    async request(method, params) {
      const id = ++lastID;
      const replied = new Promise((resolve) => waiting.set(id, resolve));
      send({ id, method, params });
      const { result, error } = await Promise.race([replied, ended]);
      waiting.delete(id);
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    },
  };
}
