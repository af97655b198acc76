// URL and URLSearchParams. url.go parses.
(function (/** @type {Host} */ host) {
  /** @param {string} text */
  function decode(text) {
    return text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (run) => {
      return host.decodeUTF8(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16)));
    });
  }

  /** @param {string} text */
  function encode(text) {
    const wellFormed = host.decodeUTF8(new Uint8Array(host.encodeUTF8(text)));
    const escaped = encodeURIComponent(wellFormed).replaceAll("%20", "+");
    return escaped.replace(/[!'()~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  }

  /** @param {string} query @returns {[string, string][]} */
  function parseQuery(query) {
    const fields = query.replace(/^\?/, "").split("&").filter(Boolean);
    return fields.map((field) => {
      const [name, ...value] = field.split("=");
      return [decode(name), decode(value.join("="))];
    });
  }

  /** Refills params from a URL's query, and has it report changes. @type {(params: URLSearchParams, query: string, changed: (query: string) => void) => void} */
  let bind;

  class URLSearchParams {
    /** @type {[string, string][]} */
    #pairs;
    /** @type {((query: string) => void) | undefined} */
    #changed;

    static {
      bind = (params, query, changed) => {
        params.#pairs = parseQuery(query);
        params.#changed = changed;
      };
    }

    /** @param {any} [init] */
    constructor(init = "") {
      if (typeof init !== "object" || init === null) this.#pairs = parseQuery(String(init));
      else this.#pairs = (Symbol.iterator in init ? [...init] : Object.entries(init)).map(([name, value]) => [String(name), String(value)]);
    }

    /** @param {[string, string][]} pairs */
    #update(pairs) {
      this.#pairs = pairs;
      this.#changed?.(String(this));
    }

    /** @param {unknown} name @param {unknown} [value] */
    #matching(name, value) {
      return (/** @type {string[]} */ pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
    }

    get size() {
      return this.#pairs.length;
    }

    /** @param {unknown} name @param {unknown} value */
    append(name, value) {
      this.#pairs.push([String(name), String(value)]);
      this.#update(this.#pairs);
    }

    /** @param {unknown} name @param {unknown} [value] */
    delete(name, value) {
      const matches = this.#matching(name, value);
      this.#update(this.#pairs.filter((pair) => !matches(pair)));
    }

    /** @param {unknown} name */
    get(name) {
      return this.getAll(name)[0] ?? null;
    }

    /** @param {unknown} name */
    getAll(name) {
      return this.#pairs.filter(this.#matching(name)).map(([, value]) => value);
    }

    /** @param {unknown} name @param {unknown} [value] */
    has(name, value) {
      return this.#pairs.some(this.#matching(name, value));
    }

    /** @param {unknown} name @param {unknown} value */
    set(name, value) {
      const matches = this.#matching(name);
      const first = this.#pairs.find(matches);
      if (!first) return this.append(name, value);
      first[1] = String(value);
      this.#update(this.#pairs.filter((pair) => pair === first || !matches(pair)));
    }

    sort() {
      this.#update(this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)));
    }

    /** @param {(value: string, name: string, params: URLSearchParams) => void} visit */
    forEach(visit) {
      for (const [name, value] of this) visit(value, name, this);
    }

    entries() {
      return this.#pairs.map(([name, value]) => [name, value]).values();
    }

    keys() {
      return this.#pairs.map(([name]) => name).values();
    }

    values() {
      return this.#pairs.map(([, value]) => value).values();
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    toString() {
      return this.#pairs.map((pair) => pair.map(encode).join("=")).join("&");
    }
  }

  /** @param {unknown} input @param {unknown} [base] */
  function tryParse(input, base, part = "", value = "") {
    return base === "" ? null : host.parseURL(String(input), base === undefined ? "" : String(base), part, value);
  }

  /** @param {unknown} input @param {unknown} [base] @returns {Record<string, string>} */
  function parse(input, base, part = "", value = "") {
    const parts = tryParse(input, base, part, value);
    if (parts === null) throw new TypeError(`Invalid URL: ${input}`);
    return JSON.parse(parts);
  }

  class URL {
    /** @type {Record<string, string>} */
    #parts = {};
    #params = new URLSearchParams();

    static {
      for (const part of ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]) {
        Object.defineProperty(URL.prototype, part, {
          enumerable: true,
          /** @this {URL} */
          get() {
            return this.#parts[part];
          },
          /** @this {URL} */
          set(value) {
            this.#become(part === "href" ? parse(value) : parse(this, undefined, part, String(value)));
          },
        });
      }
    }

    /** @param {unknown} input @param {unknown} [base] */
    static canParse(input, base) {
      return tryParse(input, base) !== null;
    }

    /** @param {unknown} input @param {unknown} [base] */
    static parse(input, base) {
      return URL.canParse(input, base) ? new URL(input, base) : null;
    }

    /** @param {unknown} input @param {unknown} [base] */
    constructor(input, base) {
      this.#become(parse(input, base));
    }

    /** @param {Record<string, string>} parts */
    #become(parts) {
      this.#parts = parts;
      bind(this.#params, parts.search, (query) => (this.#parts = parse(this, undefined, "search", query)));
    }

    get searchParams() {
      return this.#params;
    }

    toString() {
      return this.#parts.href;
    }

    toJSON() {
      return this.#parts.href;
    }
  }

  return { URL, URLSearchParams };
});
