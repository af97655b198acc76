package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"chi/engine/config"
)

func (m *machine) expect(t *testing.T, rulings map[string]string) {
	t.Helper()
	policy := m.policy()
	for command, want := range rulings {
		if got := ruling(policy, execute(command)); got != want {
			t.Errorf("%.200s: want %s, got %s", command, want, got)
		}
	}
}

func TestALargeFolderHidesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for i := range 2100 {
		m.write(t, fmt.Sprintf("repo/sub/%d", i), "")
	}
	for i := range 12 {
		m.write(t, fmt.Sprintf("repo/packages/%d/x", i), "")
	}
	m.link(t, "repo/packages/20", "other")
	var respelled strings.Builder // each spelling is listed anew
	for i := range 25 {
		respelled.WriteString(" sub/" + strings.Repeat("./", i) + "*.none")
	}
	m.expect(t, map[string]string{
		"rm -rf sub/* .g*":                                        "shell-touches-chi",
		"rm -rf sub/*; wc -l sub/*":                               "allow",
		"rm -rf" + respelled.String() + " .g*":                    "shell-unparsed",
		"touch packages/{1..30}/x":                                "write-outside-repo",
		"for d in packages/?/; do (cd $d && git pull); done":      "allow",
		"for d in packages/*/; do (cd $d && touch made); done":    "write-outside-repo",
		"f=~/" + strings.Repeat("./", 300) + "a.x; touch ${f%.x}": "shell-unparsed",
	})
}

func TestHomeIsNeverTheProject(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(t, "home/code/app/x", "")
	outside := map[string]string{"rm -rf ~/Documents": "delete-outside-repo", "echo x >> ~/.bashrc": "write-outside-repo", "ls ~": "allow"}
	for _, cwd := range []string{m.path("home"), m.top, "/"} {
		m.options.Project = config.Project{Cwd: cwd}
		m.expect(t, outside)
		if got := ruling(m.policy(), fileCall("write", "~/.bashrc")); got != "write-outside-repo" {
			t.Errorf("in %s: got %s", cwd, got)
		}
	}
	// Where home is a repository of dotfiles, the working folder is the project.
	m.write(t, "home/.git/HEAD", "")
	m.options.Project = config.FindProject(m.path("home/code/app"))
	m.expect(t, outside)
	m.expect(t, map[string]string{"rm -rf build; touch y": "allow", "rm -rf *": "delete-outside-repo"})
}

func TestAliasesAreFoundWhereverGitLooks(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(t, "home/.gitconfig", "[alias]\nundo = status\n[includeIf \"gitdir:/\"]\npath = work\n")
	m.write(t, "home/work", "[alias]\nundo = reset --hard\n")
	m.write(t, "repo/.git/config.worktree", "[alias]\nship = push\n")
	m.write(t, "other/settings", "[alias]\nout = push\n")
	m.expect(t, map[string]string{
		"git undo": "git-discard", "git ship": "git-push", "git out": "allow",
		"GIT_CONFIG_GLOBAL=../other/settings git out":              "git-push",
		"git -c include.path=" + m.path("other/settings") + " out": "git-push",
	})
	m.write(t, "home/work", "[include]\npath = work\n")
	m.expect(t, map[string]string{"git undo": "shell-unparsed", "git status": "allow"})
}

func TestCheckoutKnowsBranchesAndConflicts(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(t, "repo/topic/x", "")
	m.write(t, "repo/fix/x", "")
	m.write(t, "repo/.git/MERGE_HEAD", "")
	m.expect(t, map[string]string{"git checkout topic": "allow", "git checkout fix": "git-discard", "git checkout --theirs -- a.txt": "allow"})
}
