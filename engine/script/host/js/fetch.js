// ctx.fetch: the web's shapes around one request to chi.
(function () {
  /** @param {any} headers an object, or an iterable of pairs @returns {string[][]} */
  function pairs(headers) {
    const entries = headers?.[Symbol.iterator] ? [...headers] : Object.entries(headers ?? {});
    return entries.map(([name, value]) => [String(name), String(value)]);
  }

  /** @param {Record<string, string>} received by lower-case name @returns {import("chi").ResponseHeaders} */
  function readOnlyHeaders(received) {
    const byName = new Map(Object.entries(received));
    return {
      get: (name) => byName.get(name.toLowerCase()) ?? null,
      has: (name) => byName.has(name.toLowerCase()),
      entries: () => byName.entries(),
      forEach: (visit) => byName.forEach((value, name) => visit(value, name)),
      [Symbol.iterator]: () => byName.entries(),
    };
  }

  return {
    /**
     * @param {Ask} ask
     * @param {unknown} url
     * @param {import("chi").FetchInit} [init]
     * @returns {Promise<import("chi").FetchResponse>}
     */
    async fetch(ask, url, init) {
      const { method, redirect, signal } = init ?? {};
      const headers = pairs(init?.headers);
      let body = init?.body ?? undefined;
      const isForm = typeof body === "object" && body instanceof URLSearchParams;
      if (isForm) body = String(body);
      if (body !== undefined && !headers.some(([name]) => name.toLowerCase() === "content-type")) {
        headers.push(["content-type", `${isForm ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`]);
      }
      const { body: text, ...response } = await ask("fetch", [String(url), { method, headers, body, redirect }], signal);
      return {
        ...response,
        ok: response.status >= 200 && response.status < 300,
        headers: readOnlyHeaders(response.headers),
        text: async () => text,
        json: async () => JSON.parse(text),
      };
    },
  };
});
