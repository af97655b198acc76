package guard_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/guard"
)

func TestCommandsGetTheirVerdicts(t *testing.T) {
	t.Parallel()
	policy := newMachine(t).policy()
	for _, sample := range samples(t) {
		call := execute(sample.command)
		if got := ruling(policy, call); got != sample.rule {
			t.Errorf("%s\n\twant %s, got %s: %v", sample.command, sample.rule, got, policy.Votes(call))
		}
	}
}

func TestShippedBundleIsSound(t *testing.T) {
	t.Parallel()
	manifest, err := os.ReadFile(filepath.Join(shippedBundle, "manifest.yml"))
	must(t, err)
	for _, file := range newMachine(t).options.Files {
		if warnings, err := checkRules(file); err != nil || len(warnings) > 0 {
			t.Errorf("%s: %v %v", file.Name, err, warnings)
		}
		if entry := fmt.Sprintf(`%s: "sha256:%x"`, file.Name, sha256.Sum256(file.Data)); !strings.Contains(string(manifest), entry) {
			t.Errorf("the manifest lacks %s", entry)
		}
	}
}

func TestFileTools(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(t, "repo/.git/config", "[core]\n\thooksPath = .husky/_\n")
	m.write(t, "repo/scripts/lint.sh", "")
	m.link(t, "repo/.git/hooks/pre-push", "repo/scripts/lint.sh")
	m.link(t, "repo/settings", "home/.config/chi")
	m.options.Dirs = m.options.Dirs.Under(m.path("trial"))
	policy := m.policy()
	for _, c := range []struct{ tool, path, want string }{
		{"write", "a.txt", "allow"},
		{"write", m.path("tmp/x"), "allow"},
		{"write", ".github/hooks/x", "allow"},
		{"read", "/etc/hosts", "allow"},
		{"read", "~/.config/chi/config.yml", "allow"},
		{"read", "~/.config/chi/memories/a.md", "allow"},
		{"read", "~/.local/state/chi/sessions/s1/outputs/3.txt", "allow"},
		{"read", "~/.ssh/id.pub", "allow"},
		{"read", "~/.ssh/id_ed25519", "read-private-key"},
		{"read", "innocent.pub", "read-private-key"},
		{"edit", "../other/c.txt", "write-outside-repo"},
		{"write", "away/new", "write-outside-repo"},
		{"write", "away/../new", "write-outside-repo"},
		{"write", "../dev/README.md", "write-outside-repo"},
		{"edit", "~/.config/chi/config.yml", "chi-config"},
		{"edit", "settings/config.yml", "chi-config"},
		{"edit", "../trial/config/chi/config.yml", "chi-config"},
		{"write", ".git/hooks/post-merge", "chi-hooks"},
		{"write", ".git/modules/lib/hooks/post-merge", "chi-hooks"},
		{"edit", ".git/config", "chi-hooks"},
		{"edit", ".husky/pre-commit", "chi-hooks"},
		{"edit", "scripts/lint.sh", "chi-hooks"},
		{"edit", "../dev/plugin.js", "chi-hooks"},
		{"edit", "../dev/guardrails/rules.yml", "chi-hooks"},
		{"write", "~/.local/state/chi/sessions/s1/log.jsonl", "chi-state"},
		{"write", "~/.local/state/chi/stores/x.json", "chi-state"},
		{"write", "~/.local/state/chi/approvals/approvals.json", "chi-sealed"},
		{"read", "~/.local/state/chi/approvals/approvals.json", "chi-sealed"},
		{"write", "settings/bundles/x/plugin.js", "chi-sealed"},
		{"write", "~/.local/state/chi/context/ci.json", "chi-sealed"},
		{"write", "../trial/state/chi/sessions/s1/context/ci.json", "chi-sealed"},
	} {
		call := fileCall(c.tool, c.path)
		if got := ruling(policy, call); got != c.want {
			t.Errorf("%s %s: want %s, got %s", c.tool, c.path, c.want, got)
		}
		if denied := guard.Decide(policy.Votes(call)).Verdict == guard.Deny; denied != (c.want == "chi-sealed") {
			t.Errorf("%s %s: denied is %v", c.tool, c.path, denied)
		}
	}
}

func TestConfigLinkedIntoTheRepositoryIsProtected(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	must(t, os.Remove(m.options.Dirs.ConfigFile()))
	m.link(t, "home/.config/chi/config.yml", "repo/a.txt")
	if got := ruling(m.policy(), fileCall("edit", "a.txt")); got != "chi-config" {
		t.Errorf("got %s", got)
	}
}

func TestTempIsNotExemptIfItHoldsTheProject(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.options.Dirs.Temp, m.options.Env = m.top, config.Environ{"TMPDIR=" + m.top}
	for command, want := range map[string]string{
		"echo x > $TMPDIR/x":                        "write-outside-repo",
		`t=$(mktemp -d); touch $t/x; rm -rf "$t"`:   "allow",
		`t=$(mktemp -d); rm -rf "$t/../other"`:      "delete-outside-repo",
		`t=$(mktemp -d ~/x.XXXX); rm -rf "$t/hold"`: "delete-outside-repo",
	} {
		if got := ruling(m.policy(), execute(command)); got != want {
			t.Errorf("%s: want %s, got %s", command, want, got)
		}
	}
}

func TestWithoutARepositoryTheWorkingFolderIsInside(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.options.Project = config.Project{Cwd: m.path("other")}
	for command, want := range map[string]string{"rm -rf x": "allow", "rm -rf .": "delete-outside-repo", "touch ../x": "write-outside-repo"} {
		if got := ruling(m.policy(), execute(command)); got != want {
			t.Errorf("%s: want %s, got %s", command, want, got)
		}
	}
}

func TestACallIsJudgedInItsOwnFolder(t *testing.T) {
	t.Parallel()
	call := execute("rm -rf build")
	call.Targets.Cwd = "../other"
	if got := ruling(newMachine(t).policy(), call); got != "delete-outside-repo" {
		t.Errorf("got %s", got)
	}
}

func TestEachRepositoryHasItsOwnAliases(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(t, "other/.git/config", "[alias]\n\tst = push\n")
	if got := ruling(m.policy(), execute("git st; git -C ../other st")); got != "git-push" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkVerdict(b *testing.B) {
	policy := newMachine(b).policy()
	for name, command := range map[string]string{
		"short":    "git status",
		"ordinary": "cd sub && NODE_ENV=test npm test -- --bail 2>&1 | tee out.log | tail -20",
		"script":   `t=$(mktemp -d); for f in *.txt; do sed s/a/b/ "$f" > "$t/$f"; done; git diff --stat; rm -rf "$t"`,
	} {
		b.Run(name, func(b *testing.B) {
			call := execute(command)
			for b.Loop() {
				if votes := policy.Votes(call); len(votes) > 0 {
					b.Fatal(votes)
				}
			}
		})
	}
}

func BenchmarkLoadRules(b *testing.B) {
	m := newMachine(b)
	for b.Loop() {
		if errs, _ := m.policy().Problems(); errs != nil {
			b.Fatal(errs)
		}
	}
}
