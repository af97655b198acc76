package guard_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/guard"
	"chi/engine/tool"
	"chi/engine/yamlfile"
)

const shippedBundle = "../../bundles/guardrails"

// A machine is a repository, a home, a dev bundle and a temp folder, side by side.
type machine struct {
	top     string
	options guard.Options
}

func newMachine(tb testing.TB) *machine {
	tb.Helper()
	m := &machine{top: fspath.Resolve(tb.TempDir())}
	for name, content := range map[string]string{
		"repo/.git/config":             "[alias]\n\tst = status\n",
		"repo/.git/hooks/pre-commit":   "",
		"repo/.git/HEAD":               "ref: refs/heads/topic\n",
		"repo/.git/refs/heads/topic":   "",
		"repo/.git/refs/heads/fix/old": "",
		"repo/.git/packed-refs":        "# pack-refs with: peeled\n0123 refs/heads/main\n0123 refs/remotes/origin/new\n",
		"repo/a.txt":                   "",
		"repo/sub/b.txt":               "",
		"other/c.txt":                  "",
		"dev/plugin.js":                "",
		"tmp/x":                        "",
		"home/.gitconfig":              "[alias]\n\tup = \"!git pull && git push\" # sync\n",
		"home/.ssh/id_ed25519":         "",
		"home/.ssh/id.pub":             "",
		"home/.config/chi/config.yml":  "",
	} {
		m.write(tb, name, content)
	}
	m.link(tb, "repo/away", "other")
	m.link(tb, "repo/innocent.pub", "home/.ssh/id_ed25519")

	env := config.Environ{"HOME=" + m.path("home"), "TMPDIR=" + m.path("tmp")}
	dirs, err := config.FindDirs(env)
	must(tb, err)
	m.options = guard.Options{Dirs: dirs, Env: env, Project: config.FindProject(m.path("repo")), DevDirs: []string{m.path("dev")}}
	entries, err := os.ReadDir(filepath.Join(shippedBundle, "guardrails"))
	must(tb, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(shippedBundle, "guardrails", entry.Name()))
		must(tb, err)
		m.options.Files = append(m.options.Files, guard.RuleFile{Bundle: "guardrails", Name: entry.Name(), Data: data})
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.top, name) }

func (m *machine) write(tb testing.TB, name, content string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	must(tb, os.WriteFile(m.path(name), []byte(content), 0o600))
}

func (m *machine) link(tb testing.TB, name, target string) {
	tb.Helper()
	must(tb, os.Symlink(m.path(target), m.path(name)))
}

// configure loads yaml as the user's config.yml.
func (m *machine) configure(tb testing.TB, yaml string) {
	tb.Helper()
	m.write(tb, "home/.config/chi/config.yml", yaml)
	loaded, err := config.Load(m.options.Dirs.ConfigFile())
	must(tb, err)
	m.options.Config = loaded.Guardrails
}

func (m *machine) policy() *guard.Policy { return guard.NewPolicy(m.options) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func execute(command string) guard.Call {
	args, _ := json.Marshal(map[string]string{"command": command})
	return guard.Call{Tool: "execute", Args: args, Targets: tool.Targets{Command: command}}
}

func fileCall(name, path string) guard.Call {
	args, _ := json.Marshal(map[string]string{"path": path})
	return guard.Call{Tool: name, Args: args, Targets: tool.Targets{Paths: []string{path}, Writes: name != "read"}}
}

// ruling is the id of the rule that names the verdict, or "allow".
func ruling(policy *guard.Policy, call guard.Call) string {
	if decision := guard.Decide(policy.Votes(call)); decision.Verdict != guard.Allow {
		return decision.Rule
	}
	return "allow"
}

type sample struct{ rule, command string }

func samples(tb testing.TB) []sample {
	tb.Helper()
	data, err := os.ReadFile("testdata/commands.txt")
	must(tb, err)
	var all []sample
	rule := ""
	for line := range strings.SplitSeq(string(data), "\n") {
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '\t':
			all[len(all)-1].command += "\n" + line[1:]
		case line[0] == '[' && !strings.Contains(line, " "):
			rule = strings.Trim(line, "[]")
		default:
			all = append(all, sample{rule, line})
		}
	}
	return all
}

// checkRules returns what a policy finds wrong with one file.
func checkRules(file guard.RuleFile) ([]*yamlfile.Problem, error) {
	errs, warnings := guard.NewPolicy(guard.Options{Files: []guard.RuleFile{file}}).Problems()
	return warnings, cmp.Or(errs...)
}
