package vendoring_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/bundle"
	"chi/engine/bundle/check"
	"chi/engine/bundle/tree"
	"chi/engine/bundle/vendoring"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model/modeltest"
)

func TestMain(m *testing.M) { Main(m) }

// patient keeps a loaded machine from passing a limit that is not the point.
const patient = "limits: {load_ms: 120000, hook_ms: 60000}\n"

// npm returns the files of a package. more goes in its package.json.
func npm(name, more string, files Files) Files {
	all := Files{"node_modules/" + name + "/package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0", "license": "MIT" %s}`, name, more)}
	for path, text := range files {
		all["node_modules/"+name+"/"+path] = text
	}
	return all
}

// folder writes a bundle whose /show gives the value of shown.
func folder(t *testing.T, imports, shown string, more ...Files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "b")
	Files{"manifest.yml": "# Mine.\r\nname: b\r\nversion: 1.0.0\r\nplugin: {file: plugin.js}\r\n", "plugin.js": plugin(imports, shown)}.Write(t, dir)
	for _, files := range more {
		files.Write(t, dir)
	}
	return dir
}

func plugin(imports, shown string) string {
	return imports + "\nexport default (chi) => chi.command({name: 'show', run: async () => String(" + shown + ")})"
}

func update(t *testing.T, dir string) vendoring.Report {
	t.Helper()
	report, err := vendoring.Update(bundle.Registry{}, dir)
	if err != nil {
		t.Fatal(hint.Text(err))
	}
	return report
}

// published returns what a user of the bundle gets, which has no node_modules.
func published(t *testing.T, dir string) Files {
	t.Helper()
	read, err := tree.Read(os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	files := Files{}
	for name, file := range read {
		files[name] = string(file.Data)
	}
	return files
}

func TestEachKindOfPackageWorks(t *testing.T) {
	t.Parallel()
	dir := folder(t, `import { bump } from "@s/esm"; import { count } from "@s/esm/state";
		import whole, { add } from "cjs"; import Babel from "babel"; import { where, careful } from "portable";
		import { typed } from "./scripts/util/u.js";`,
		`[bump(), count(), add(1, 2), whole.mode, new Babel().name, where, careful, typed, (await import("late")).default]`,
		npm("@s/esm", `, "exports": {".": {"node": "./node.js", "import": "./index.js"}, "./state": "./state.js"}`, Files{
			"index.js": `export { bump } from "./state.js"`, "node.js": `import "node:fs"`,
			"state.js": `let n = 0; export const bump = () => ++n, count = () => n`, "LICENSE.md": "The esm licence",
		}),
		npm("cjs", "", Files{"index.js": `module.exports = { add: require("dep"), mode: process.env.NODE_ENV }`}),
		npm("dep", "", Files{"index.js": `module.exports = (a, b) => a + b`, "COPYING": "The dep licence"}),
		npm("babel", "", Files{"index.js": `exports.__esModule = true; exports.default = class { name = "babel" }`}),
		npm("portable", `, "browser": {"./index.js": "./dom.js", "os": false}`, Files{"dom.js": "document.body", "index.js": `
			import os from "os"; import { sep } from "node:path"; export const where = typeof os.cpus + sep;
			export let careful; try { require("fs") } catch (error) { careful = /Node's fs/.test(error.message) }`}),
		npm("path", "", Files{"index.js": `exports.sep = "/"`}),
		npm("late", "", Files{"index.js": `export default "late"`}),
		npm("unused", "", Files{"index.js": ``}),
		Files{"scripts/util/u.ts": "\uFEFF" + `import type { T } from "unused"; import data from "cjs/package.json"; export const typed: T = data.name`},
	)
	report := update(t, dir)
	if want := []string{"portable may ask for Node's fs; if it does, it throws"}; !slices.Equal(report.Warnings, want) {
		t.Errorf("the warnings are %q", report.Warnings)
	}
	if _, err := check.Fix(dir); err != nil { // for the script
		t.Fatal(err)
	}
	if findings := check.Folder(bundle.Registry{}, dir); len(findings) > 0 {
		t.Errorf("check finds %v", findings)
	}
	files := published(t, dir)
	licences := files["vendor/LICENSES.txt"]
	if !strings.Contains(licences, "The esm licence") || !strings.Contains(licences, "dep 1.0.0 (MIT) =====\n\nThe dep licence") || strings.Contains(licences, "unused") {
		t.Errorf("the licences are:\n%s", licences)
	}
	s := Start(t, Setup{Config: patient, Bundles: []Files{files}})
	if end := s.Command("/show"); end.Text != "1,1,3,production,babel,undefined/,true,cjs,late" {
		t.Errorf("got %+v\n%s", end, s.Notices())
	}
}

func TestUpdateFollowsTheImports(t *testing.T) {
	t.Parallel()
	const listed = "name: b\nversion: 1.0.0\nplugin: {file: plugin.js}\nvendor:\n  mine.js: \"\" # by hand\n"
	dir := folder(t, `import "a"; import "@s/b"; import "mine"`, "", npm("a", "", Files{"index.js": "a()"}), npm("@s/b", "", Files{"index.js": "b()"}),
		Files{"manifest.yml": listed, "vendor/mine.js": "mine()"})
	update(t, dir)
	first := published(t, dir)
	if update(t, dir); !maps.Equal(published(t, dir), first) {
		t.Error("a second run changed the bundle")
	}
	Files{"plugin.js": plugin("", "")}.Write(t, dir)
	update(t, dir)
	if files := published(t, dir); files["manifest.yml"] != listed || files["vendor/mine.js"] != "mine()" || len(files) != 3 {
		t.Errorf("without the imports, the bundle is %q", files)
	}
	if _, err := os.Stat(dir + "/vendor/@s"); err == nil {
		t.Error("an empty folder was left")
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	pkg := func(code string) Files { return npm("p", "", Files{"index.js": code}) }
	for name, c := range map[string]struct {
		imports string
		files   []Files
		want    string
	}{
		"not installed": {`import "p/sub"`, nil, "plugin.js: cannot import \"p/sub\": it is not in node_modules\nhint: in the bundle's folder, run npm install p,"},
		"no such part":  {`import "p/sub"`, []Files{pkg("")}, "p 1.0.0 has no such module"},
		"node":          {`import "node:fs"`, nil, "plugin.js:1: cannot import \"node:fs\"\nhint: use ctx.fs"},
		"bare node":     {`import "fs"`, nil, "hint: use ctx.fs"},
		"needs node":    {`import "p"`, []Files{pkg("\nimport 'node:fs'")}, "node_modules/p/index.js:2: p needs Node's fs"},
		"syntax":        {"\nlet = = 1", nil, "plugin.js:2: "},
		"missing file":  {`import "./scripts/gone.js"`, nil, "there is no scripts/gone.js"},
		"climbs":        {`import "p/../../x"`, nil, "cannot import"},
		"in the way":    {`import "p"`, []Files{pkg(""), {"vendor/p.js": "mine"}}, "vendor/p.js is in the way"},
		"author's file": {`import "p"`, []Files{pkg(`require("../../keys.json")`), {"keys.json": "{}", "package.json": `{"name": "b"}`}}, "imports keys.json, which is not"},
		"other project": {`import "p"`, []Files{pkg(`require("../../../o/keys.json")`), {"../o/keys.json": "{}", "../o/package.json": `{"name": "o"}`}}, "imports ../o/keys.json"},
	} {
		dir := folder(t, c.imports, "", c.files...)
		before := published(t, dir)
		if _, err := vendoring.Update(bundle.Registry{}, dir); !strings.Contains(hint.Text(err), c.want) {
			t.Errorf("%s: got %q, want %q", name, hint.Text(err), c.want)
		}
		if !reflect.DeepEqual(published(t, dir), before) {
			t.Errorf("%s: the bundle was changed", name)
		}
	}
}

func TestLinkedPackagesAndErrorsInPackages(t *testing.T) {
	t.Parallel()
	dir := folder(t, `import { fail } from "linked"`, "fail()", Files{
		"../linked/package.json": `{"name": "linked", "version": "2.0.0"}`,
		"../linked/index.js":     `export function fail() { throw new Error("no") }`,
		"node_modules/.keep":     "",
	})
	if err := os.Symlink("../../linked", dir+"/node_modules/linked"); err != nil {
		t.Fatal(err)
	}
	if report := update(t, dir); len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "linked states no licence") {
		t.Errorf("the warnings are %q", report.Warnings)
	}
	got := Start(t, Setup{Config: patient, Bundles: []Files{published(t, dir)}}).Command("/show").Error
	if !strings.HasPrefix(got, "bundle b: plugin.js:2: no\n    at fail (vendor/linked.js:") {
		t.Errorf("got %q", got)
	}
}

func TestPopularPackages(t *testing.T) {
	t.Parallel()
	installed := os.Getenv("POPULAR_PACKAGES")
	if installed == "" {
		t.Skip("make test-all installs the packages")
	}
	dir := t.TempDir()
	published(t, "testdata/popular").Write(t, dir)
	if err := os.Symlink(installed, dir+"/node_modules"); err != nil {
		t.Fatal(err)
	}
	if report := update(t, dir); len(report.Warnings) > 0 {
		t.Errorf("the warnings are %q", report.Warnings)
	}
	s := Start(t, Setup{Config: patient, Bundles: []Files{published(t, dir)}})
	for name := range strings.FieldsSeq("zod yaml marked turndown cheerio date-fns lodash-es diff minimatch semver typebox ajv") {
		if end := s.Command("/use " + name); end.Text != "ok" {
			t.Fatalf("%s: %s%s\n%s", name, end.Text, end.Error, s.Notices())
		}
	}
	s.Turn("go", modeltest.Call("with_zod", `{"path": "a"}`), modeltest.Call("with_typebox", `{"x": 1}`))
	if calls := All[event.ToolEnd](s); calls[0].Result != `{"path":"a","lines":10}` || calls[1].Result != `{"x":1}` {
		t.Errorf("the calls were %+v", calls)
	}
	if request := string(s.Server.Requests()[0].Body); !strings.Contains(request, `"description":"A file"`) || strings.Contains(request, `"def"`) {
		t.Errorf("the model got %s", request)
	}
}
