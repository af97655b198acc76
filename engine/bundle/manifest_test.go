package bundle_test

import (
	"strings"
	"testing"

	"chi/engine/bundle"
	"chi/engine/hint"
)

func TestManifest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	manifest, err := bundle.ParseManifest("manifest.yml", []byte("\uFEFF"+strings.ReplaceAll(`name: demo
version: 1.10
requires_chi: ">= 0.1"
hooks:
  z.ts: {event: after_turn, priority: 0, timeout_ms: 50}
  a.js: {event: before_tool_call, required: true, sha256: "SHA256:AB"}
scripts: {pr.js: "sha256:"}
needs: [jq, {command: gh, why: reads PRs}]
context_providers:
  - {match: 'pull/(\d+)', name: 'pr-\1', script: pr.js}
permission: {shell: true}
`, "\n", "\r\n")))
	w.must(err)
	w.equal("version", manifest.Version, "1.10")
	w.equal("hooks", manifest.Hooks, []bundle.Hook{
		{File: "hooks/z.ts", Event: "after_turn", Priority: new(0), TimeoutMs: 50},
		{File: "hooks/a.js", Event: "before_tool_call", Required: true},
	})
	w.equal("hashes", []string{manifest.Listed[1].SHA256, manifest.Listed[2].SHA256}, []string{"ab", ""})
	w.equal("needs", manifest.Needs, []bundle.Need{{Command: "jq"}, {Command: "gh", Why: "reads PRs"}})
	w.equal("provider", []any{manifest.Providers[0].Script, manifest.Providers[0].EverySeconds}, []any{"scripts/pr.js", 300})
	w.fails(manifest.Warnings[0], "manifest.yml:11", `"permissions"`)
}

func TestBadManifests(t *testing.T) {
	t.Parallel()
	const provider = "scripts: {p.js: }\ncontext_providers: "
	for text, want := range map[string]string{
		"scope: global":                                                  "system or project",
		`requires_chi: ">= 99"`:                                          "needs chi >= 99",
		"requires_chi: soon":                                             "not a version",
		"plugin: {required: true}":                                       "names no file",
		"plugin: ../plugin.js":                                           "not a path inside",
		"plugin: /plugin.js":                                             "not a path inside",
		"plugin: plugin.rb":                                              "not JavaScript",
		"hooks: {hooks/a.js: {event: after_turn}}":                       `write "a.js"`,
		"hooks: {a.js: {event: after_trun}}":                             `nearest known one is "after_turn"`,
		"hooks: {a.js: {}}":                                              "names no event",
		"hooks: {a.js: {event: after_turn, timeout_ms: 0}}":              "from 1 to",
		"scripts: [a.js]":                                                "on a line of its own",
		"scripts: {a.js: , A.js: }":                                      "already listed",
		"guardrails: {rules.json: }":                                     "not a YAML file",
		"files: {.base/a.md: }":                                          "never installed",
		"files: {manifest.yml: }":                                        "cannot list itself",
		`files: {"a\nb.md": }`:                                           "not a usable file name",
		"needs: [{why: x}]":                                              "one program",
		"includes: [a]\npermissions: {shell: true}":                      "nothing but includes",
		"includes: [demo]":                                               "cannot include itself",
		"includes: [../a]":                                               "not a valid name",
		provider + "{match: '(', name: a, script: p.js}":                 "RE2",
		provider + `{match: a, name: 'a-\1', script: p.js}`:              "does not have",
		provider + "{match: a, name: A_b, script: p.js}":                 "name template",
		provider + "{match: a, name: a, script: q.js}":                   "not a listed module",
		provider + "{match: a, name: a}":                                 "either script or cmd",
		provider + "{match: a, name: a, cmd: x}":                         "shell permission",
		provider + "{match: a, name: a, script: p.js, every_seconds: 5}": "30 or more",
	} {
		place := "manifest.yml:3: "
		if strings.Contains(text, "\n") {
			place = "manifest.yml:4: "
		}
		_, err := bundle.ParseManifest("manifest.yml", []byte("name: demo\nversion: 1\n"+text))
		if err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(hint.Text(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{"": "name is required", "name: a": "version is required", "name: -a": "not a valid name", "name: a\nversion: 1/2": "not a valid version"} {
		if _, err := bundle.ParseManifest("manifest.yml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnEditorsCopyIsNoScript(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]bundle.Kind{"scripts/run": bundle.ScriptFile, "scripts/run~": "", "scripts/#run#": ""} {
		if got := bundle.KindByPath(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
