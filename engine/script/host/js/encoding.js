// TextEncoder, TextDecoder, atob and btoa.
(function (/** @type {Host} */ host) {
  class TextEncoder {
    encoding = "utf-8";

    encode(text = "") {
      return new Uint8Array(host.encodeUTF8(String(text)));
    }
  }

  /** How many bytes at the end begin a character that is not complete. @param {Uint8Array} bytes */
  function unfinished(bytes) {
    for (let back = 1; back <= Math.min(3, bytes.length); back++) {
      const byte = bytes[bytes.length - back];
      if (byte < 0x80) return 0;
      if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? back : 0;
    }
    return 0;
  }

  class TextDecoder {
    encoding = "utf-8";
    #held = new Uint8Array();
    #started = false;

    constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
      if (!/^utf-?8$/i.test(label.trim())) throw new RangeError(`TextDecoder: only utf-8 is supported, not ${label}`);
      this.fatal = fatal;
      this.ignoreBOM = ignoreBOM;
    }

    /** @param {ArrayBuffer | ArrayBufferView} [input] */
    decode(input = new ArrayBuffer(0), { stream = false } = {}) {
      if (typeof input !== "object") throw new TypeError(`TextDecoder: want bytes, got a ${typeof input}`);
      const given = ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
      const all = new Uint8Array(this.#held.length + given.length);
      all.set(this.#held);
      all.set(given, this.#held.length);
      const end = all.length - (stream ? unfinished(all) : 0);
      const whole = all.subarray(0, end);
      this.#held = all.slice(end);
      if (this.fatal && !host.validUTF8(whole)) throw new TypeError("TextDecoder: the bytes are not valid UTF-8");

      const text = host.decodeUTF8(whole);
      const dropMark = !this.#started && !this.ignoreBOM && text.startsWith("\ufeff");
      this.#started = stream && (this.#started || text !== "");
      return dropMark ? text.slice(1) : text;
    }
  }

  /** @param {string | null} result @param {string} message */
  function orInvalid(result, message) {
    if (result === null) throw new (host.module("web").DOMException)(message, "InvalidCharacterError");
    return result;
  }

  return {
    TextEncoder,
    TextDecoder,
    atob: (/** @type {unknown} */ text) => orInvalid(host.fromBase64(String(text)), "atob: the text is not base64"),
    btoa: (/** @type {unknown} */ text) => orInvalid(host.toBase64(String(text)), "btoa: the text has a character above U+00FF"),
  };
});
