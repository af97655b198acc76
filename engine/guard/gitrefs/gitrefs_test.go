package gitrefs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"chi/engine/config"
	"chi/engine/guard/gitrefs"
)

func TestBranchesAsGitStoresThem(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	git := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=chi", "-c", "user.email=chi@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_DEFAULT_REF_FORMAT=files"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	git("init", "-b", "packed")
	git("commit", "--allow-empty", "-m", "first")
	git("tag", "tag")
	git("pack-refs", "--all")
	git("switch", "-c", "fix/loose")
	git("worktree", "add", "linked")

	for folder, current := range map[string]string{".": "fix/loose", "linked": ""} {
		branches := gitrefs.Load(config.FindProject(filepath.Join(dir, folder)))
		if branches.Current != current {
			t.Errorf("in %s, the current branch is %q, want %q", folder, branches.Current, current)
		}
		for name, want := range map[string]bool{"packed": true, "fix/loose": true, "linked": true, "tag": false, "new": false} {
			if got := branches.MayHave(name); got != want {
				t.Errorf("in %s, MayHave(%q) = %v", folder, name, got)
			}
		}
	}

	if err := os.Mkdir(filepath.Join(dir, ".git", "reftable"), 0o700); err != nil {
		t.Fatal(err)
	}
	if !gitrefs.Load(config.FindProject(dir)).MayHave("new") {
		t.Error("a reftable was taken for empty")
	}
}
