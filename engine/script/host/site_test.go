package host_test

import (
	"encoding/base64"
	"testing"

	. "chi/builtins/sessiontest"
)

func TestAnErrorShowsTheWholeStack(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{bundleOf("b", Files{
		"plugin.js": `import { outer } from "./scripts/util/u.js"
			export default (chi) => chi.command({ name: "fail", async run() {
				await outer(100) } })`,
		"scripts/util/u.js": `function inner(n) { if (n) return inner(n - 1)
			throw new Error("deep") }
			export async function outer(n) { await 0; [n].map(inner) }`,
	})}})
	const want = `bundle b: scripts/util/u.js:2: deep
    at inner (scripts/util/u.js:2)
    at inner (scripts/util/u.js:1)
    at outer (scripts/util/u.js:3)
    at run (plugin.js:3)`
	if got := s.Command("/fail").Error; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnInlineSourceMapGivesTheAuthorsLine(t *testing.T) {
	t.Parallel()
	// Each puts the file's first line at line 42 of its source.
	built := func(source string) string {
		mapping := `{"version": 3, "sources": ["` + source + `"], "names": [], "mappings": "AAyCA"}`
		return "export default function () { throw new Error('no') }\r\n//# sourceMappingURL=data:application/json;charset=utf-8;base64," +
			base64.StdEncoding.EncodeToString([]byte(mapping)) + "\r\n"
	}
	s := Start(t, Setup{Config: patient, Bundles: []Files{bundleOf("b", Files{
		"plugin.js": `import up from "./scripts/up.js"; import beside from "./scripts/beside.js"; import broken from "./scripts/broken.js"
			export default (chi) => Object.entries({ up, beside, broken }).forEach(([name, run]) => chi.command({ name, run }))`,
		"scripts/up.js":     built("../src/my lib.ts"),
		"scripts/beside.js": built("beside.ts"),
		"scripts/broken.js": built(`"`),
	})}})
	for command, site := range map[string]string{"/up": "src/my lib.ts:42", "/beside": "scripts/beside.ts:42", "/broken": "scripts/broken.js:1"} {
		if got := s.Command(command).Error; got != "bundle b: "+site+": no" {
			t.Errorf("%s: got %q, want %s\n%s", command, got, site, s.Notices())
		}
	}
}
