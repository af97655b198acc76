package main

import (
	"os"
	"testing"

	"chi/cmd/chi/internal/cli"
)

func TestWorkInACopyCannotReachTheOriginal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("work/a.txt", "original")
	u.write("work/.git/HEAD", "ref")
	u.write("work/.git/worktrees/second/gitdir", u.path("second/.git"))
	u.write("work/nested/.git", "gitdir: "+u.path("elsewhere"))
	u.write("work/trial/state", "the copy's own folder")
	u.check(os.Symlink(u.path("work/a.txt"), u.path("work/link")))

	u.check(cli.CopyTree(t.Context(), u.path("work/trial/copy"), u.path("work"), u.path("work/trial"), func(err error) { t.Error(err) }))
	u.write("work/trial/copy/link", "changed")
	for name, want := range map[string]string{
		"a.txt": "original", "trial/copy/a.txt": "changed", "trial/copy/.git/HEAD": "ref",
		"trial/copy/.git/worktrees/second/gitdir": "", "trial/copy/nested/.git": "", "trial/copy/trial/state": "",
	} {
		if got := u.read("work/" + name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestReadOnlyFoldersAreRemovedToo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("tmp/trial/cache/file", "")
	u.check(os.Chmod(u.path("tmp/trial/cache"), 0o500))
	u.check(cli.RemoveTree(u.path("tmp/trial")))
	u.wantNoTemporaryFiles()
}
