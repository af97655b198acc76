package check_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
	"chi/engine/bundle/check"
)

func places(findings []check.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %s:%d", f.Level, f.Code, f.File, f.Line))
	}
	return lines
}

func TestEveryFindingIsReportedAtOnce(t *testing.T) {
	t.Parallel()
	registry := bundletest.Registry(t.TempDir())
	registry.Shipped = bundletest.Files{"cost-cap/manifest.yml": "name: cost-cap\nversion: 1"}.FS()
	findings := check.Folder(registry, bundletest.Files{
		"manifest.yml": `name: Cost-Cap
version: 1
summary: x
requires_chi: ">= 99"
plugin: {file: plugin.js, sha256: stale}
hooks:
  gone.js: {event: before_toolcall}
scripts: {run: ""}
guardrails: {r.yml: ""}
needs: [no-such-program]
permissions: {net: ["https://example.com"]}
`,
		"plugin.js": "", "scripts/run": "#!/bin/sh\n", "hooks/new.js": "", "guardrails/r.yml": "\n- {id: a, verdict: maybe}",
	}.Folder(t))
	want := []string{
		"error rules guardrails/r.yml:2", "warn unlisted-file hooks/new.js:1", "warn name-clash manifest.yml:1",
		"warn unknown-key manifest.yml:3", "error requires-chi manifest.yml:4", "error hash manifest.yml:5",
		"error unknown-event manifest.yml:7", "error missing-file manifest.yml:7", "warn missing-need manifest.yml:10",
		"error permission manifest.yml:11", "warn not-executable scripts/run:1",
	}
	if got := places(findings); !slices.Equal(got, want) || !check.Failed(findings) {
		t.Fatalf("got %q", got)
	}
	const line = `error unknown-event manifest.yml:7: hooks.gone.js.event: unknown event "before_toolcall" (fix: the nearest known one is "before_tool_call")`
	if got := findings[6].String(); got != line {
		t.Errorf("got %s", got)
	}
}

func TestARuleIDIsUniqueAcrossFiles(t *testing.T) {
	t.Parallel()
	const rule = "- {id: a, command: x, verdict: deny}"
	dir := bundletest.Files{"manifest.yml": "name: a\nversion: 1\nguardrails: {a.yml: , b.yml: }", "guardrails/a.yml": rule, "guardrails/b.yml": "\n" + rule}.Folder(t)
	registry := bundletest.Registry(dir)
	if got := places(check.Folder(registry, dir)); !slices.Equal(got, []string{"error rules guardrails/b.yml:2"}) {
		t.Errorf("got %q", got)
	}
	src, err := registry.OpenFolder(dir)
	bundletest.Must(t, err)
	if check.Rules(src.Manifest, src.Files) == nil {
		t.Error("it would install")
	}
}

func TestAFolderThatIsNoBundle(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]bundletest.Files{"rename manifest.yaml": {"manifest.yaml": ""}, "invalid YAML": {"manifest.yml": "a: ["}} {
		dir := files.Folder(t)
		findings := check.Folder(bundletest.Registry(dir), dir)
		if done, err := check.Fix(dir); len(findings) != 1 || !strings.Contains(findings[0].String(), want) || done != nil || err != nil {
			t.Errorf("got %v; Fix gave %v, %v", findings, done, err)
		}
	}
}

func TestFix(t *testing.T) {
	t.Parallel()
	dir := bundletest.Files{
		"manifest.yml": "# mine\r\nversion: 1\r\n\r\nname: a\r\nfiles:\r\n  old.md: stale # why\r\n",
		"old.md":       "", "new.md": "", "README.md": "", "plugin.js": "", "scripts/lib.js": "", "hooks/after_turn.js": "", "hooks/what.js": "",
	}.Folder(t)
	bundletest.Must(t, os.Chmod(dir+"/manifest.yml", 0o664))
	done, err := check.Fix(dir)
	bundletest.Must(t, err)
	want := strings.NewReplacer("\n", "\r\n", "H", `"`+bundle.Hash(nil)+`"`).Replace(`# mine
version: 1

name: a
files:
  old.md: H # why
  new.md: H
hooks:
  after_turn.js:
    event: after_turn
    sha256: H
plugin:
  file: plugin.js
  sha256: H
scripts:
  lib.js: H
`)
	info, _ := os.Stat(dir + "/manifest.yml")
	if got := bundletest.Read(dir, "manifest.yml"); got != want || len(done) != 5 || info.Mode() != 0o664 {
		t.Errorf("did %q, and left mode %v and\n%s", done, info.Mode(), got)
	}
	if got := places(check.Folder(bundletest.Registry(t.TempDir()), dir)); !slices.Equal(got, []string{"warn unlisted-file hooks/what.js:1"}) {
		t.Errorf("still found %q", got)
	}
	if done, err := check.Fix(dir); done != nil || err != nil {
		t.Errorf("a second run did %q, %v", done, err)
	}
}
