package host_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
)

// bundleOf lists files in a manifest by where they lie. Hooks handle before_turn.
func bundleOf(name string, files Files) Files {
	var plugin, hooks, scripts string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch folder, file, _ := strings.Cut(path, "/"); {
		case folder == "hooks":
			hooks += fmt.Sprintf("%q: {event: before_turn},", file)
		case folder == "scripts" && file != "unlisted.js":
			scripts += fmt.Sprintf("%q: '',", file)
		case file == "":
			plugin = "plugin: " + path
		}
	}
	files["manifest.yml"] = fmt.Sprintf("name: %s\nversion: 1.0.0\nhooks: {%s}\nscripts: {%s}\n%s", name, hooks, scripts, plugin)
	return files
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestModules(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{bundleOf("modules", Files{
		"plugin.ts": `import type { Chi } from "chi";
			import { type Pair, Colour, first } from "./scripts/typed.js";
			import * as saved from "./scripts/saved";
			import data from "./scripts/data.json";
			import { awaited } from "./scripts/awaits.js";
			import { loads } from "./scripts/state.js";
			class Holder<T> { constructor(private readonly held: T) {} get = (): T => this.held }
			export default (chi: Chi) => chi.command({ name: "show", async run() {
				const pair = [Colour.Green, 0] satisfies Pair<number>;
				const late = await import("./scripts/late.js");
				return [Colour[first(pair)], new Holder(data.n).get(), awaited, late.default, loads, saved.crlf, saved.little, saved.big].join("|");
			} });`,
		"scripts/typed.ts":  `export enum Colour { Red, Green }; export type Pair<T> = [T, T]; export const first = <T,>([a]: Pair<T>): T => a;`,
		"scripts/data.json": "\uFEFF" + `{"n": 7}`,
		"scripts/awaits.js": `export const awaited = await new Promise((resolve) => setTimeout(resolve, 1, "awaited"));`,
		"scripts/late.js":   `export default "late";`,
		"scripts/state.js":  `export const loads = []; loads.push("once");`,
		"scripts/saved.js":  `export * from "./crlf.js"; export * from "./little.js"; export * from "./big.js";`,
		"scripts/crlf.js":   "\uFEFF#!/usr/bin/env node\r\nexport const crlf = `a\r\nb`;\r\n",
		"scripts/little.js": inUTF16(binary.LittleEndian, `export const little = "é😀";`),
		"scripts/big.js":    inUTF16(binary.BigEndian, `export const big = "ü";`),
		"hooks/shares.js":   `import { loads } from "../scripts/state.js"; export default () => loads.push("hook");`,
	})}})
	s.Turn("run the hook")
	if got, want := s.Command("/show").Text, "Green|7|awaited|late|once,hook|a\nb|é😀|ü"; got != want {
		t.Errorf("got %q, want %q\n%s", got, want, s.Notices())
	}
}

func TestLoadErrorsNameTheAuthorsLine(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		files Files
		want  []string
	}{
		"syntax":      {Files{"plugin.js": "\r\n\r\nlet = = 1"}, []string{"plugin.js:3: "}},
		"in-import":   {Files{"plugin.js": `import "./scripts/my lib.ts"`, "scripts/my lib.ts": "\nenum {"}, []string{"scripts/my lib.ts:2: "}},
		"regex":       {Files{"plugin.js": "export default () => {\n\n/(?<a/.test('') }"}, []string{"plugin.js:3: "}},
		"regex-flag":  {Files{"plugin.js": "export default () => {\n\n/a/d.test('') }"}, []string{"plugin.js:3: SyntaxError"}},
		"latin1":      {Files{"plugin.js": "\n// caf\xe9"}, []string{"plugin.js:2: ", "save it as UTF-8"}},
		"top-level":   {Files{"plugin.js": inUTF16(binary.LittleEndian, "await 0;\r\nnull.x;\r\nexport default () => {}")}, []string{"plugin.js:2: TypeError"}},
		"thrown-text": {Files{"plugin.js": `export default () => { throw "no" }`}, []string{"plugin.js: no"}},
		"no-default":  {Files{"hooks/h.js": `export const run = () => {}`}, []string{"hooks/h.js has no function as its default export"}},
		"node-fs":     {Files{"plugin.js": "\nimport fs from 'node:fs'; fs"}, []string{"plugin.js:2: ", "use ctx.fs"}},
		"unlisted":    {Files{"plugin.js": `import "./scripts/unlisted.js"`, "scripts/unlisted.js": ""}, []string{"plugin.js:1: ", "does not list scripts/unlisted.js"}},
		"require":     {Files{"plugin.js": "export default () => {\nrequire('fs') }"}, []string{"plugin.js:2: ", "there is no require"}},
		"outside":     {Files{"plugin.js": `import "../syntax/plugin.js"`}, []string{"plugin.js:1: cannot import"}},
	}
	setup := Setup{Config: patient}
	for name, c := range cases {
		setup.Bundles = append(setup.Bundles, bundleOf(name, c.files))
	}
	s := Start(t, setup)
	for name, c := range cases {
		got := Await(s, func(notice event.Notice) bool { return notice.Bundle == name }).Text
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q lacks %q", name, got, want)
			}
		}
	}
	if end := s.Turn("go on"); end.Status != event.OK {
		t.Errorf("the session did not go on: %+v", end)
	}
}

func TestThrowsNameTheAuthorsLine(t *testing.T) {
	t.Parallel()
	const thrower = "\n\nexport default function fail() { throw new RangeError('here') }"
	s := Start(t, Setup{Config: patient, Bundles: []Files{bundleOf("b", Files{
		"plugin.ts": `interface Erased { by: "the compiler" }
			import spaced from "./scripts/my lib (2).js"; import odd from "./scripts/é.js"; import { deep } from "./scripts/deep.js";
			export default function (chi) { for (const [name, run] of Object.entries({ spaced, odd,
				awaited: async () => { await 0; throw new Error("late") },
				generator: async () => { for await (const _ of deep()); },
				native: () => JSON.parse("{"),
				refused: async (_, ctx) => { await 0; await ctx.fs.read("a") },
				evaluated: () => eval("\n\nmissing"),
				fetch: () => fetch("/"),
				timer: () => void setTimeout(() => { throw "text" }),
				rejection: () => void Promise.reject({ code: 7 }),
				microtask: () => queueMicrotask(spaced),
				listener: () => AbortSignal.timeout(0).addEventListener("abort", odd),
				told: (_, ctx) => ctx.notify("a", { level: "loud" }),
			})) chi.command({ name, run }) }`,
		"scripts/my lib (2).js": thrower,
		"scripts/é.js":          thrower,
		"scripts/deep.js":       "export async function* deep() {\nyield 1;\nundefined.x }",
		"hooks/my hook.js":      thrower,
	})}})
	for command, want := range map[string]string{
		"spaced":    "scripts/my lib (2).js:3: RangeError: here",
		"odd":       "scripts/é.js:3: RangeError: here",
		"awaited":   "plugin.ts:4: late",
		"generator": "scripts/deep.js:3: TypeError",
		"native":    "plugin.ts:6: SyntaxError",
		"refused":   `plugin.ts:7: PermissionError: ctx.fs.read("a"): no permission`,
		"evaluated": "plugin.ts:8: ReferenceError",
		"fetch":     "plugin.ts:9: ReferenceError: fetch is not defined\nhint: use ctx.fetch",
	} {
		if got := s.Command("/" + command).Error; !strings.HasPrefix(got, "bundle b: "+want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	s.Turn("run the hook")
	for _, command := range []string{"/timer", "/rejection", "/microtask", "/listener", "/told"} {
		s.Command(command)
	}
	for _, want := range []string{
		"hooks/my hook.js:3: RangeError: here",
		"plugin.ts:10: text (in a timer)",
		"plugin.ts:11: {code: 7} (unhandled rejection)",
		"scripts/my lib (2).js:3: RangeError: here",
		"scripts/é.js:3: RangeError: here",
		`plugin.ts:14: TypeError: ctx.notify("a"): level: want`,
	} {
		s.AwaitNotice(want)
	}
}

// If goja followed the comment, it would fail to open the file on Linux, and name its source elsewhere.
func TestSourceMappingURLIsIgnored(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	Files{"code.map": `{"version": 3, "sources": ["leaked.js"], "names": [], "mappings": "AAAA,SAAS"}`}.Write(t, dir)
	comment := "//# sourceMappingURL=file://" + dir + "/code.map"
	files := Plugin("maps", "", `const code = "new Error('ran').stack\n`+comment+`";
		chi.command({ name: "stacks", run: () => [eval(code), (0, eval)(code), new Function("return " + code)()].join() })`)
	files["plugin.js"] += "\n" + comment
	s := Start(t, Setup{Config: patient, Bundles: []Files{files}})
	if end := s.Command("/stacks"); strings.Count(end.Text, "Error: ran") != 3 || strings.Contains(end.Text, "leaked") {
		t.Errorf("got %+v", end)
	}
}
