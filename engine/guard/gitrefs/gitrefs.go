// Package gitrefs tells which branches a repository has, without running git.
package gitrefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"chi/engine/config"
	"chi/engine/disk"
)

const (
	branchPrefix   = "refs/heads/"
	maxPackedBytes = 64 << 20
	maxHeadBytes   = 4096
)

// Branches are the local branches of a repository.
type Branches struct {
	// Current is the one that is checked out. It is "" if that is not known, as in a linked worktree.
	Current string
	// Merging is true if the work tree may hold a conflict.
	Merging bool

	gitDir string
	packed map[string]bool
	opaque bool // they cannot be listed
}

// Load reads the branches of a project that is a repository.
func Load(project config.Project) Branches {
	b := Branches{gitDir: project.GitDir, packed: map[string]bool{}}
	head, _ := disk.Read(filepath.Join(project.RepoRoot, ".git", "HEAD"), maxHeadBytes)
	if name, found := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "+branchPrefix); found {
		b.Current = name
	}
	packed, err := disk.Read(filepath.Join(b.gitDir, "packed-refs"), maxPackedBytes)
	for line := range strings.Lines(string(packed)) {
		if _, name, found := strings.Cut(strings.TrimSpace(line), " "+branchPrefix); found {
			b.packed[name] = true
		}
	}
	own := project.OwnGitDir()
	for _, sign := range []string{"MERGE_HEAD", "AUTO_MERGE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		_, missing := os.Lstat(filepath.Join(own, sign))
		b.Merging = b.Merging || missing == nil
	}
	_, noReftable := os.Stat(filepath.Join(b.gitDir, "reftable"))
	b.opaque = noReftable == nil || err != nil && !errors.Is(err, fs.ErrNotExist)
	return b
}

// MayHave reports whether there is a branch of that name. It errs towards true.
func (b Branches) MayHave(name string) bool { return b.opaque || b.Has(name) || b.loose(name) != nil }

// Has reports whether there is a branch of that name. It errs towards false.
func (b Branches) Has(name string) bool {
	info := b.loose(name)
	return b.packed[name] || info != nil && !info.IsDir()
}

func (b Branches) loose(name string) fs.FileInfo {
	info, err := os.Lstat(filepath.Join(b.gitDir, branchPrefix, name))
	if err != nil || b.gitDir == "" {
		return nil
	}
	return info
}
