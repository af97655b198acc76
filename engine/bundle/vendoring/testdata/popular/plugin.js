// Each package does its usual job, imported as its own manual shows.
import Ajv from "ajv";
import * as cheerio from "cheerio";
import { addDays, format, formatDistance } from "date-fns";
import { de } from "date-fns/locale/de";
import { createPatch, diffWords } from "diff";
import { cloneDeep, groupBy, template } from "lodash-es";
import { marked } from "marked";
import { minimatch } from "minimatch";
import semver, { satisfies } from "semver";
import TurndownService from "turndown";
import Type from "typebox";
import { Compile } from "typebox/compile";
import Value from "typebox/value";
import YAML from "yaml";
import { z } from "zod";

const day = new Date(2024, 1, 28);
const Point = Type.Object({ x: Type.Number() });

/** What each package gives, and what it should. */
const uses = {
  ajv() {
    const valid = new Ajv().compile({ type: "object", properties: { n: { type: "integer" } } });
    return [[valid({ n: 1 }), valid({ n: "1" }), valid.errors[0].message], [true, false, "must be integer"]];
  },
  cheerio: () => [cheerio.load("<ul><li>a<li class=b>caf&eacute;</ul>")("ul > li.b").text(), "café"],
  "date-fns": () => [[format(addDays(day, 2), "d MMMM yyyy", { locale: de }), formatDistance(day, addDays(day, 3))], ["1 März 2024", "3 days"]],
  diff: () => [[createPatch("f", "a\n", "b\n").endsWith("-a\n+b\n"), diffWords("a é", "a ü").map((part) => part.value)], [true, ["a ", "é", "ü"]]],
  "lodash-es": () => [[groupBy(cloneDeep([1.2, 2.1]), Math.floor), template("<%= a %>")({ a: 1 })], [{ 1: [1.2], 2: [2.1] }, "1"]],
  marked: () => [marked.parse("# A\n\n**b** _é_ ~~c~~"), "<h1>A</h1>\n<p><strong>b</strong> <em>é</em> <del>c</del></p>\n"],
  minimatch: () => [["src/a/b.ts", "src/a.md"].map((file) => minimatch(file, "src/**/*.{js,ts}")), [true, false]],
  semver: () => [[satisfies("1.4.0", "^1.2"), semver.inc("1.2.3", "minor")], [true, "1.3.0"]],
  turndown: () => [new TurndownService({ headingStyle: "atx" }).turndown('<h1>A</h1><p><b>b</b> <a href="/c">c</a>'), "# A\n\n**b** [c](/c)"],
  typebox: () => [[Value.Check(Point, { x: 1 }), Compile(Point).Check({ x: "1" })], [true, false]],
  yaml: () => [[YAML.parse("a: [1, b]"), YAML.stringify({ a: [1] })], [{ a: [1, "b"] }, "a:\n  - 1\n"]],
  zod: () => [[z.email().safeParse("a@example.com").success, z.url().safeParse("no").error.issues[0].message], [true, "Invalid URL"]],
};

export default function (chi) {
  chi.command({
    name: "use",
    run(name) {
      const [got, want] = uses[name]().map((value) => JSON.stringify(value));
      return got === want ? "ok" : `got ${got}, want ${want}`;
    },
  });
  chi.tool({
    name: "with_zod",
    description: "Takes a zod schema.",
    parameters: z.object({ path: z.string().describe("A file"), lines: z.number().int().default(10) }),
    run: (args) => args,
  });
  chi.tool({ name: "with_typebox", description: "Takes a TypeBox schema.", parameters: Point, run: (args) => args });
}
