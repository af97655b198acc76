// chi.image, and the results that hold images.
(function (/** @type {Host} */ host) {
  class Image {
    /** @param {string} base64 */
    constructor(base64) {
      this.base64 = base64;
    }

    toJSON() {
      throw new TypeError("an image cannot be part of a JSON value: return it alone, or in an array beside text");
    }
  }

  return {
    /** @param {unknown} data */
    make(data) {
      if (typeof data === "string") return new Image(data);
      if (data instanceof Uint8Array) return new Image(host.bytesToBase64(data));
      throw new TypeError("chi.image: data: want a Uint8Array, or base64 text");
    },
    /** Gives null for a result without images. @param {unknown} result */
    split(result) {
      const parts = Array.isArray(result) ? result : [result];
      const images = parts.filter((part) => part instanceof Image).map((image) => image.base64);
      if (images.length === 0) return null;
      const texts = parts.filter((part) => !(part instanceof Image)).map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
      return { text: texts.join("\n"), images };
    },
  };
});
