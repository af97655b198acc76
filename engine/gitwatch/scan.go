package gitwatch

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/fspath"
	"chi/engine/gitfiles"
	"chi/engine/guard/gitconfig"

	"golang.org/x/sys/unix"
)

// maxHookBytes bounds the copies of files that lie beside hooks. Past it, only git's own names are watched.
const maxHookBytes = 32 << 20

// A place is where a session's commands can write git's files.
type place struct {
	// tree is the project's folder, which may be "", and cwd the working folder.
	tree, cwd string
	// repoRoot and gitDir are the repository's, or where git init would put them.
	repoRoot, gitDir string
	// holdsRepos is true if tree is no repository, so that the folders in it may be.
	holdsRepos bool
	home       string
	userFiles  []string
}

// area returns the writable folder that holds path, or "".
func (p place) area(path string) string {
	for _, dir := range []string{p.tree, p.gitDir} {
		if fspath.Within(dir, path) {
			return dir
		}
	}
	return ""
}

// A scan finds the files that can make git run a program.
//
// It follows a link, pointer, include or core.hooksPath only if trusted has the
// same. So a new one is itself the change, and what it leads to is left alone.
type scan struct {
	place
	trusted state // nil to trust all
	found   state
	stamps  stamps

	gitDirs   map[string]bool
	trees     map[string][]string // the git folders of each work tree
	hookPaths map[string][]string // by git folder; the user's are under ""
	seen      map[[2]string]bool
	hookBytes int
}

func (p place) scan(trusted state) *scan {
	s := &scan{
		place: p, trusted: trusted, found: state{}, stamps: stamps{map[string]stamp{}, map[string]stamp{}, true},
		gitDirs: map[string]bool{}, trees: map[string][]string{}, hookPaths: map[string][]string{}, seen: map[[2]string]bool{},
	}
	for _, path := range p.userFiles {
		s.settingsFile(s.reach(path), "")
	}
	s.gitFolder(s.folder(p.gitDir, ""))
	s.workTree(p.repoRoot)
	for dir := p.cwd; fspath.Within(p.tree, dir); dir = filepath.Dir(dir) {
		s.workTree(dir)
	}
	if p.holdsRepos && !s.gitDirs[p.gitDir] {
		for _, entry := range s.list(p.tree) {
			if entry.IsDir() {
				s.workTree(filepath.Join(p.tree, entry.Name()))
			}
		}
	}
	for _, tree := range slices.Sorted(maps.Keys(s.trees)) {
		for _, gitDir := range append(s.trees[tree], "") {
			for _, path := range s.hookPaths[gitDir] {
				s.customHooks(fspath.Abs(path, tree, p.home))
			}
		}
	}
	s.keepWatching()
	return s
}

// keepWatching adds the trusted files that nothing leads to any more, so that they do not pass for deleted.
func (s *scan) keepWatching() {
	for path, old := range s.trusted {
		if dir := filepath.Dir(path); s.found[path] == nil && s.reach(dir+"/x") == dir+"/x" {
			s.read(path, old.Kind, old.GitDir)
		}
	}
}

// first reports whether path has not yet been looked at in that role.
func (s *scan) first(role, path string) bool {
	key := [2]string{role, path}
	defer func() { s.seen[key] = true }()
	return path != "" && !s.seen[key]
}

func (s *scan) stamp(path string) {
	taken := stampOf(path)
	s.stamps.whole[path], s.stamps.settled = taken, s.stamps.settled && taken.settled()
}

// read notes the file at path, and returns it, or nil.
func (s *scan) read(path string, as kind, gitDir string) *file {
	s.stamp(path)
	f := readFile(path, as, gitDir)
	if f != nil && s.area(path) != "" {
		s.found[path] = f
	}
	return f
}

func (s *scan) trusts(path string, f *file) bool {
	return s.trusted == nil || s.area(path) == "" || f.equal(s.trusted[path])
}

// follow returns the file at path and where it really is, or nil.
func (s *scan) follow(path string, as kind, gitDir string) (string, *file) {
	for s.first(string(as), path) {
		f := s.read(path, as, gitDir)
		if f == nil || f.Kind != link {
			return path, f
		} else if !s.trusts(path, f) {
			break
		}
		path = s.reach(fspath.Abs(string(f.Data), filepath.Dir(path), ""))
	}
	return "", nil
}

// folder returns where the folder at path really is, or "".
func (s *scan) folder(path, gitDir string) string {
	if path == "" {
		return ""
	}
	taken := stampOf(path)
	if s.stamps.passed[path] = taken.identity(); taken.is(unix.S_IFDIR) {
		return path
	} else if taken.is(unix.S_IFLNK) && s.trusts(path, s.read(path, link, gitDir)) {
		if resolved := fspath.Resolve(path); s.first("target", resolved) {
			defer delete(s.seen, [2]string{"target", resolved}) // links may form a cycle
			return s.folder(resolved, gitDir)
		}
	}
	return ""
}

// reach resolves the folders above a path that a file names, or returns "".
func (s *scan) reach(path string) string {
	dir, area := filepath.Dir(path), s.area(path)
	switch {
	case area == "":
		dir = fspath.Resolve(dir)
	case path != area && dir != area:
		if dir = s.folder(s.reach(dir), ""); dir == "" {
			return ""
		}
	}
	return filepath.Join(dir, filepath.Base(path))
}

func (s *scan) list(dir string) []os.DirEntry {
	if dir == "" {
		return nil
	}
	s.stamp(dir)
	entries, _ := os.ReadDir(dir)
	return entries
}

// workTree looks at dir/.git, and at the repositories that its index names.
func (s *scan) workTree(dir string) {
	if !s.first("tree", dir) {
		return
	}
	dotGit := filepath.Join(dir, ".git")
	own := s.folder(dotGit, "")
	if own == "" {
		own = s.pointedAt(dotGit, "")
	}
	if own == "" {
		return
	}
	s.gitFolder(own)
	if s.trees[dir] = []string{own}; dir == s.repoRoot {
		s.trees[dir] = append(s.trees[dir], s.gitDir)
	}
	s.stamp(filepath.Join(own, "index"))
	for _, name := range gitfiles.Submodules(own) { // git status runs in each
		if path := filepath.Join(dir, name); s.area(path) != "" {
			s.workTree(s.folder(s.reach(path), ""))
		}
	}
}

// pointedAt returns the git folder that a pointer names, or "".
func (s *scan) pointedAt(path, gitDir string) string {
	where, f := s.follow(path, pointer, gitDir)
	if f == nil || f.Kind != pointer {
		return ""
	}
	target := f.target(path)
	if !s.trusts(where, f) && !s.gitDirs[fspath.Resolve(target)] {
		return ""
	}
	return s.folder(s.reach(target), "")
}

// target is the path in a pointer that lies at path.
func (f *file) target(path string) string {
	return fspath.Abs(strings.TrimPrefix(strings.TrimRight(string(f.Data), "\r\n"), "gitdir: "), filepath.Dir(path), "")
}

// gitFolder looks at a git folder, with those of its linked worktrees and submodules.
func (s *scan) gitFolder(dir string) {
	if s.area(dir) == "" || s.gitDirs[dir] {
		return
	}
	s.gitDirs[dir] = true
	s.settingsFile(filepath.Join(dir, "config"), dir)
	s.settingsFile(filepath.Join(dir, "config.worktree"), dir)
	s.hooks(s.folder(filepath.Join(dir, "hooks"), dir), dir, true)
	s.gitFoldersIn(s.folder(filepath.Join(dir, "worktrees"), dir), dir)
	s.gitFoldersIn(s.folder(filepath.Join(dir, "modules"), dir), dir)
	s.gitFolder(s.pointedAt(filepath.Join(dir, "commondir"), dir))
}

// gitFoldersIn goes down, since a submodule's name may hold slashes.
func (s *scan) gitFoldersIn(dir, owner string) {
	if s.area(dir) == "" || !s.first("gitFolders", dir) {
		return
	}
	for _, entry := range s.list(dir) {
		inner := s.folder(filepath.Join(dir, entry.Name()), owner)
		if inner != "" && stampOf(filepath.Join(inner, "HEAD")) != (stamp{}) {
			s.gitFolder(inner)
		} else {
			s.gitFoldersIn(inner, owner)
		}
	}
}

func (s *scan) settingsFile(path, gitDir string) {
	where, f := s.follow(path, settings, gitDir)
	entries, _ := f.entries()
	known, _ := s.trusted[where].entries()
	for _, entry := range entries {
		same := func(old gitconfig.Entry) bool { return old.Key() == entry.Key() && old.Value == entry.Value }
		switch {
		case !entry.Includes() && entry.Key() != "core.hookspath":
		case !s.trusts(where, f) && !slices.ContainsFunc(known, same):
		case entry.Includes():
			s.settingsFile(s.reach(fspath.Abs(entry.Value, filepath.Dir(path), s.home)), gitDir)
		default:
			s.hookPaths[gitDir] = append(s.hookPaths[gitDir], cmp.Or(entry.Value, "/"))
		}
	}
}

// entries returns the settings in a file, which may be nil, and whether that is all that it holds.
func (f *file) entries() (entries []gitconfig.Entry, sound bool) {
	if f == nil || f.Kind != settings {
		return nil, f == nil
	}
	entries, err := gitconfig.Parse(string(f.Data))
	return entries, err == nil
}

// customHooks looks at the folder that core.hooksPath names. One that is meant
// for hooks is watched whole; in any other, such as scripts, only the hooks are.
func (s *scan) customHooks(dir string) {
	if filepath.Base(dir) == "_" { // Husky's scripts run those one folder up
		s.customHooks(filepath.Dir(dir))
	}
	name := strings.ToLower(filepath.Base(dir))
	forHooks := name == "_" || strings.Contains(name, "hook") || strings.Contains(name, "husky")
	s.hooks(s.folder(s.reach(dir), ""), "", forHooks && dir != s.tree)
}

func (s *scan) hooks(dir, gitDir string, whole bool) {
	if s.area(dir) == "" || !s.first("hooks", dir) {
		return
	}
	var names []string
	for _, entry := range s.list(dir) {
		names = append(names, entry.Name())
	}
	if len(names) == 0 { // a folder that cannot be listed can still be used
		names = slices.DeleteFunc(hookNames(), func(name string) bool { return stampOf(filepath.Join(dir, name)) == stamp{} })
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		inert := slices.Contains([]string{".sample", ".md", asideSuffix}, filepath.Ext(name))
		if !slices.Contains(hookNames(), name) && (!whole || inert || s.hookBytes > maxHookBytes && s.trusted[path] == nil) {
			continue
		}
		s.hookBytes += 4096
		if stampOf(path).is(unix.S_IFDIR) {
			s.hooks(path, gitDir, whole)
		} else if _, f := s.follow(path, hook, gitDir); f != nil {
			s.hookBytes += len(f.Data)
		}
	}
}

// hookNames are those that git runs.
func hookNames() []string {
	return []string{
		"applypatch-msg", "commit-msg", "fsmonitor-watchman", "p4-changelist", "p4-post-changelist", "p4-pre-submit", "p4-prepare-changelist",
		"post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge", "post-receive", "post-rewrite", "post-update",
		"pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", "pre-push", "pre-rebase", "pre-receive", "prepare-commit-msg",
		"proc-receive", "push-to-checkout", "reference-transaction", "sendemail-validate", "update",
	}
}
