// The web's globals.
import { equal, fails, test } from "./suite.js";

test("structuredClone copies deeply", () => {
  const original = { list: [1, { a: 2n }], map: new Map([[{ k: 1 }, new Set([1])]]), date: new Date(5), pattern: /a/gi, none: undefined };
  const copy = structuredClone(original);
  equal(copy, original);
  equal([copy.list[1] === original.list[1], copy.map instanceof Map, +copy.date, String(copy.pattern)], [false, true, 5, "/a/gi"]);
});

test("structuredClone keeps cycles, shared buffers and odd keys", () => {
  const bytes = new Uint8Array([1, 2, 3]);
  const original = Object.assign(JSON.parse('{"__proto__": 1, "constructor": 2}'), { bytes, tail: bytes.subarray(1) });
  original.self = original;
  const copy = structuredClone(original);
  copy.bytes[1] = 9;
  equal([copy.self === copy, copy.tail, bytes[1], Object.keys(copy).slice(0, 2)], [true, [9, 3], 2, ["__proto__", "constructor"]]);
});

test("structuredClone of errors, instances and what cannot be cloned", async () => {
  const error = structuredClone(new RangeError("far", { cause: { n: 1 } }));
  equal([error instanceof RangeError, error.message, error.cause], [true, "far", { n: 1 }]);
  equal(Object.getPrototypeOf(structuredClone(new (class Point { x = 1; })())) === Object.prototype, true);
  for (const value of [() => {}, Symbol(), { inner: Promise.resolve() }]) await fails(() => structuredClone(value), "DataCloneError");
});

test("URL parses and normalises", () => {
  const url = new URL("HTTPS://me:pw@Bücher.example:443/a/../b c?q=1#top");
  equal(url.href, "https://me:pw@xn--bcher-kva.example/b%20c?q=1#top");
  equal([url.origin, url.port, url.username, url.search, url.hash], ["https://xn--bcher-kva.example", "", "me", "?q=1", "#top"]);
  equal(String(new URL("../c?x", new URL("http://[::1]:81/a/b/"))), "http://[::1]:81/a/c?x");
  equal([JSON.stringify(new URL("mailto:a@b.example")), new URL("file:///a").origin], ['"mailto:a@b.example"', "null"]);
});

test("URL refuses what is none", async () => {
  for (const args of [["/relative"], ["http://"], ["http://a.example:99999"], ["a", "no base"], ["http://a.example", ""]]) {
    await fails(() => new URL(...args), "TypeError", "Invalid URL");
    equal(URL.canParse(...args), false);
  }
  equal(URL.canParse("/a", "http://a.example"), true);
});

test("URL and its searchParams follow each other", () => {
  const url = new URL("http://a.example/?a=1");
  const { searchParams } = url;
  searchParams.append("b", "x y&z");
  Object.assign(url, { port: 8000, pathname: "p?", hash: "h" });
  equal(url.href, "http://a.example:8000/p%3F?a=1&b=x+y%26z#h");
  url.search = "c=3";
  equal(searchParams, [["c", "3"]]);
  searchParams.delete("c");
  equal(url.href, "http://a.example:8000/p%3F#h");
});

test("URLSearchParams", () => {
  const params = new URLSearchParams("?b=1&a=%E2%82%AC+%zz&&b=2=3&flag");
  equal(params, [["b", "1"], ["a", "€ %zz"], ["b", "2=3"], ["flag", ""]]);
  equal([params.get("b"), params.getAll("b"), params.get("c"), params.has("b", "2"), params.size], ["1", ["1", "2=3"], null, false, 4]);
  params.set("b", "~*!\ud800");
  params.sort();
  equal(String(params), "a=%E2%82%AC+%25zz&b=%7E*%21%EF%BF%BD&flag=");
  equal([String(new URLSearchParams({ n: 1 })), String(new URLSearchParams(new Map([["m", 2]])))], ["n=1", "m=2"]);
});

test("TextEncoder", () => {
  equal(new TextEncoder().encode("a€😀\ud800"), [97, 226, 130, 172, 240, 159, 152, 128, 239, 191, 189]);
  equal(new TextEncoder().encode(), []);
});

test("TextDecoder", async () => {
  const bytes = new TextEncoder().encode("\ufeffa€😀");
  equal([new TextDecoder().decode(bytes), new TextDecoder().decode(bytes.buffer)], ["a€😀", "a€😀"]);
  equal([new TextDecoder().decode(bytes.subarray(4, 7)), new TextDecoder().decode()], ["€", ""]);
  equal(new TextDecoder("UTF8", { ignoreBOM: true }).decode(bytes).length, 5);
  equal(new TextDecoder().decode(Uint8Array.of(0xe2, 0x82, 65, 0xff, 0xf0, 0x9f)), "\ufffdA\ufffd\ufffd");
  await fails(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff)), "TypeError");
  await fails(() => new TextDecoder("klingon"), "RangeError");
  await fails(() => new TextDecoder().decode("text"), "TypeError");
});

test("TextDecoder streams a byte at a time", () => {
  const decoder = new TextDecoder();
  const pieces = Array.from(new TextEncoder().encode("\ufeff€😀\ufeff"), (byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
  equal(pieces.join("") + decoder.decode(), "€😀\ufeff");
});

test("atob and btoa", async () => {
  equal([btoa("a\xff"), btoa(""), btoa(12), atob("Yf8="), atob(" Y f\n8")], ["Yf8=", "", "MTI=", "a\xff", "a\xff"]);
  await fails(() => btoa("€"), "InvalidCharacterError");
  for (const text of ["a", "Y=f8", "Yf-_", "Yf8=="]) await fails(() => atob(text), "InvalidCharacterError");
});

test("crypto.randomUUID", () => {
  const ids = Array.from({ length: 20 }, () => crypto.randomUUID());
  equal(ids.filter((id) => !/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(id)), []);
  equal(new Set(ids).size, 20);
});

test("AbortController aborts once", async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const seen = [];
  const removed = () => seen.push("removed");
  signal.onabort = (event) => seen.push(event.type);
  signal.addEventListener("abort", () => (seen.push(signal.reason), signal.removeEventListener("abort", removed)));
  signal.addEventListener("abort", removed);
  signal.throwIfAborted();
  controller.abort("first");
  controller.abort("second");
  equal([signal.aborted, seen], [true, ["abort", "first"]]);
  await fails(() => AbortSignal.abort().throwIfAborted(), "AbortError");
});

test("AbortSignal.timeout and any", async () => {
  const either = AbortSignal.any([new AbortController().signal, AbortSignal.timeout(1)]);
  await new Promise((resolve) => either.addEventListener("abort", resolve));
  equal([either.reason.name, AbortSignal.any([AbortSignal.abort("early")]).reason], ["TimeoutError", "early"]);
});

test("a global can be replaced", () => {
  const original = globalThis.btoa;
  globalThis.btoa = () => "mine";
  equal(btoa("a"), "mine");
  globalThis.btoa = original;
});

test("crypto fills arrays and makes digests", async () => {
  const array = new Uint32Array(10);
  const middle = array.subarray(1, 9);
  equal([crypto.getRandomValues(middle) === middle, array[0], array[9], new Set(middle).size > 4], [true, 0, 0, true]);
  await fails(() => crypto.getRandomValues(new Float32Array(1)), "TypeMismatchError");
  await fails(() => crypto.getRandomValues(new Uint8Array(65537)), "QuotaExceededError");

  const abc = new TextEncoder().encode("_abc_").subarray(1, 4);
  const start = async (algorithm, data) => new DataView(await crypto.subtle.digest(algorithm, data)).getUint32(0).toString(16);
  equal(await Promise.all(["SHA-1", "sha-256", { name: "SHA-384" }, "SHA-512"].map((name) => start(name, abc))), ["a9993e36", "ba7816bf", "cb00753f", "ddaf35a1"]);
  equal(await start("SHA-256", new ArrayBuffer(0)), "e3b0c442");
  await fails(() => crypto.subtle.digest("MD5", abc), "NotSupportedError");
  await fails(() => crypto.subtle.digest("SHA-1", "abc"), "TypeError");
});

test("performance.now follows the clock", async () => {
  const before = performance.now();
  await new Promise((resolve) => setTimeout(resolve, 3));
  equal([performance.now() - before >= 2, Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 5000], [true, true]);
});

test("DOMException and URL.parse", () => {
  const { reason } = AbortSignal.abort();
  equal([reason instanceof DOMException, reason instanceof Error, reason.code, String(new DOMException("m"))], [true, true, 20, "Error: m"]);
  equal([URL.parse("b", "https://a.example/x/").href, URL.parse("b")], ["https://a.example/x/b", null]);
});

test("Error.captureStackTrace hides the frames that it is asked to", () => {
  const target = { name: "Mine", message: "m" };
  const inner = (above) => (Error.captureStackTrace(target, above), target.stack);
  const outer = (above) => inner(above).split("\n");
  equal([outer()[0], /at inner/.test(outer()[1]), /at outer/.test(outer(inner)[1]), Object.keys(target)], ["Mine: m", true, true, ["name", "message"]]);
});
