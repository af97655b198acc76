// What chi.d.ts promises with "lib": ["ES2023"], and what a bundle does not get.
import { equal, fails, test } from "./suite.js";

test("modules are strict", async () => {
  equal((function () { return this; })(), undefined);
  await fails(() => { undeclared = 1; }, "ReferenceError");
  await fails(() => { Object.freeze({ a: 1 }).a = 2; }, "TypeError");
});

test("classes", () => {
  class Counter {
    static #made = 0;
    static { Counter.#made = 10; }
    #count = ++Counter.#made;
    get count() { return this.#count; }
    static is(value) { return #count in value; }
  }
  equal([new Counter().count, Counter.is(new Counter()), Counter.is({})], [11, true, false]);
});

test("operators", () => {
  const found = { a: null };
  found.a ??= 1_000;
  equal([found.a, found.b?.c, 2n ** 64n], [1000, undefined, 18446744073709551616n]);
});

test("newer methods", async () => {
  equal([[3, 1, 2].toSorted(), [1, 2].toReversed(), [1, 2].with(0, 9), [1, 2].toSpliced(0, 1)], [[1, 2, 3], [2, 1], [9, 2], [2]]);
  equal([[1, 2].at(-1), [1, 2, 3].findLast((n) => n < 3), "a.b.c".replaceAll(".", "/"), Object.hasOwn({ a: 1 }, "a")], [2, 2, "a/b/c", true]);
  equal(new Error("outer", { cause: "inner" }).cause, "inner");
  equal(await Promise.any([Promise.reject(1), 2]), 2);
  equal((await fails(() => Promise.any([Promise.reject(1)]), "AggregateError")).errors, [1]);
});

test("regular expressions", () => {
  equal("2026-03".match(/(?<year>\d+)-(?<month>\d+)/).groups, { year: "2026", month: "03" });
  equal("a-b".replace(/(?<first>\w)-(?<second>\w)/, "$<second>$<first>"), "ba");
  equal([/(?<=\$)\d+/.exec("$42")[0], /a.b/s.test("a\nb"), /^.$/u.test("😀")], ["42", true, true]);
  equal(Array.from("a1b2".matchAll(/\d/g), (match) => match.index), [1, 3]);
});

test("Unicode properties in regular expressions", () => {
  equal("naïve Ωmega 42".match(/\p{L}+/gu), ["naïve", "Ωmega"]);
  equal("aÉ1".replace(/[^\p{Lu}\p{N}]/gu, ""), "É1");
});

test("async generators and for await", async () => {
  const seen = [];
  async function* count() {
    try {
      yield 1;
      yield* (async function* () { yield await Promise.resolve(2); })();
      yield 3;
    } finally {
      seen.push("closed");
    }
  }
  for await (const n of count()) if (seen.push(n) === 2) break;
  for await (const n of [Promise.resolve("sync")]) seen.push(n);
  equal(seen, [1, 2, "closed", "sync"]);
});

test("using", async () => {
  const seen = [];
  {
    using first = { [Symbol.dispose]: () => seen.push("first") };
    await using second = { [Symbol.asyncDispose]: async () => seen.push("second") };
  }
  equal(seen, ["second", "first"]);
});

test("toLocaleString writes numbers in English", () => {
  equal([(1234567.8916).toLocaleString(), (-1000).toLocaleString("en-US"), NaN.toLocaleString()], ["1,234,567.892", "-1,000", "NaN"]);
  equal([(1.5).toLocaleString("en", { minimumFractionDigits: 2 }), (1200.4).toLocaleString("en", { maximumFractionDigits: 0 })], ["1.50", "1,200"]);
});

test("there is no require, process or fetch", () => {
  equal([typeof require, typeof process, typeof fetch, typeof GoError], Array(4).fill("undefined"));
});

test("toLocaleString is right, or it throws", async () => {
  const date = new Date("2024-03-05T15:04:09Z");
  const utc = { timeZone: "UTC" };
  equal([date.toLocaleString("en-US", utc), date.toLocaleString("en-GB", utc)], ["3/5/2024, 3:04:09 PM", "05/03/2024, 15:04:09"]);
  equal([date.toLocaleDateString(undefined, utc), date.toLocaleTimeString([], { ...utc, hour12: false })], ["3/5/2024", "15:04:09"]);
  equal([new Date(2024, 0, 2, 0, 0).toLocaleString(), new Date(NaN).toLocaleString()], ["1/2/2024, 12:00:00 AM", "Invalid Date"]);
  equal([(12345n).toLocaleString("en"), (1e21).toLocaleString(), [1000, null].toLocaleString("en", { useGrouping: false })], ["12,345", "1,000,000,000,000,000,000,000", "1000,"]);
  for (const wrong of [
    () => date.toLocaleString("ja-JP", { timeZone: "Asia/Tokyo" }),
    () => date.toLocaleTimeString("en-US", { timeZone: "Asia/Tokyo" }),
    () => date.toLocaleDateString("en-US", { month: "long" }),
    () => (1.5).toLocaleString("de-DE"),
    () => (1.5).toLocaleString("en-US", { style: "percent" }),
    () => [date].toLocaleString("fr"),
    () => "a".localeCompare("b", "en", { ignorePunctuation: true }),
  ]) await fails(wrong, "RangeError");
});

test("text is compared and cased by its locale", () => {
  equal(["a10".localeCompare("a9"), "a10".localeCompare("a9", undefined, { numeric: true }), "é".localeCompare("e\u0301"), "a".localeCompare("B")], [-1, 1, 0, -1]);
  equal(["ä".localeCompare("z", "de"), "ä".localeCompare("z", "sv"), "É".localeCompare("e", "en", { sensitivity: "base" })], [-1, 1, 0]);
  equal(["a".localeCompare("A", "en", { sensitivity: "accent" }), "a".localeCompare("á", "en", { sensitivity: "accent" })], [0, -1]);
  equal(["i".toLocaleUpperCase("tr"), "i".toLocaleUpperCase(), "É".toLocaleLowerCase()], ["İ", "I", "é"]);
});

test("matchAll gives the places in any text", () => {
  const places = (text, pattern) => [...text.matchAll(pattern)].map((match) => [match.index, match[0], match.input === text]);
  const padding = " ".repeat(20);
  equal(places(`é😀a${padding}b`, /\w/gu), [[3, "a", true], [24, "b", true]]);
  equal(places(`${padding}\ud83da`, /\S/g), [[20, "\ud83d", true], [21, "a", true]]);
});
