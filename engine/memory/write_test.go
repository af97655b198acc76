package memory_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"chi/builtins/sessiontest"
	"chi/engine/active"
	"chi/engine/bundle/bundletest"
	"chi/engine/bundle/trash"
	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/guard"
	"chi/engine/tool"
)

// trashed returns the texts in the trash, oldest first.
func (u *user) trashed() string {
	batches, err := trash.List(u.Dirs)
	bundletest.Must(u.tb, err)
	var texts []string
	for _, batch := range batches {
		texts = append(texts, bundletest.Read(batch.Dir, batch.Files[0]))
	}
	return strings.Join(texts, "|")
}

func TestWriteLosesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.open()
	path := filepath.Join(u.projectDir(), "build.md")

	same(t, s.write(args{"name": "build.md", "content": "One"}), `Created the project memory "build" (4 bytes in `+path+`).`)
	has(t, s.write(args{"name": "Build", "content": "Two", "append": true}), "Appended to")
	has(t, s.write(args{"name": "build", "content": "One\nTwo"}), "already has that text")
	same(t, s.read("build"), "One\nTwo\n")
	same(t, u.trashed(), "")
	same(t, u.open().index(), "build: One")

	has(t, s.write(args{"name": "build", "content": "Three"}), "Replaced", "kept in "+trash.Dir(u.Dirs))
	same(t, bundletest.Read(path), "Three\n")
	has(t, s.write(args{"name": "build", "content": ""}), "Deleted", "kept in")
	has(t, s.read("build"), "error: there is no memory")
	same(t, u.trashed(), "One\nTwo\n|Three\n")
}

func TestWriteChangesAMemoryWhereItIs(t *testing.T) {
	t.Parallel()
	saved := inUTF16("Café\r\nnoir", binary.LittleEndian)
	u := newUser(t).system(files{"my notes.md": saved, "a.md": "System\n"})
	path := filepath.Join(u.systemDir(), "my notes.md")
	bundletest.Must(t, os.Chmod(path, 0o640))
	s := u.open()

	has(t, s.write(args{"name": "my notes", "content": "more", "append": true}), "Appended to the system memory")
	same(t, bundletest.Read(path), "Café\nnoir\nmore\n")
	same(t, u.trashed(), saved)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o640 {
		t.Errorf("the file is now %v, %v", info, err)
	}

	has(t, s.write(args{"name": "a", "content": "Project", "scope": "project"}), "Created the project", "hides the system memory")
	has(t, s.write(args{"name": "a", "content": "Again", "scope": "system"}), "Replaced the system", "hides it")
	same(t, s.read("a"), "Project\n")
}

func TestWriteNamesWithDots(t *testing.T) {
	t.Parallel()
	u := newUser(t).system(files{"deploy.md": "Deploy\n"})
	s := u.open()
	has(t, s.write(args{"name": "deploy.staging", "content": "x"}), "error: ", `use "deploy-staging", or "deploy.m"`)
	has(t, s.write(args{"name": "deploy.m", "content": "Slowly"}), "Created the system", "under this model only")
	has(t, s.read("deploy"), "Slowly")

	has(t, s.write(args{"name": "node.js", "content": "Node"}), "Created")
	same(t, u.open().index(), "deploy: Deploy\nnode.js: Node")
	has(t, s.write(args{"name": "node", "content": "x"}), `"node.js" now counts as its overlay`)
}

func TestWriteRefuses(t *testing.T) {
	t.Parallel()
	u := newUser(t).project(files{"fixed.md": "Fixed\n", "huge.md": strings.Repeat("x", 1<<20+1), "full.md": strings.Repeat("x", 1<<20)})
	outside := files{"real.md": "Outside\n"}.Folder(t)
	link(t, filepath.Join(outside, "real.md"), filepath.Join(u.projectDir(), "linked.md"))
	link(t, filepath.Join(outside, "new.md"), filepath.Join(u.projectDir(), "dangling.md"))
	bundletest.Must(t, os.Chmod(filepath.Join(u.projectDir(), "fixed.md"), 0o400))
	s := u.open()

	for _, name := range []string{"", ".", "..", "../up", "a/b", `a\b`, outside + "/abs", ".lock", "-x", "a\nb", "a\x00", strings.Repeat("n", 129)} {
		has(t, s.write(args{"name": name, "content": "x"}), "cannot name a memory")
	}
	for want, call := range map[string]args{
		"linked.md is a link":   {"name": "linked", "content": "x"},
		"dangling.md is a link": {"name": "dangling", "content": "x"},
		"is read-only":          {"name": "fixed", "content": ""},
		"too large":             {"name": "huge", "content": "x"},
		"past the limit":        {"name": "full", "content": "x", "append": true},
		"is a built-in guide":   {"name": "chi-guide", "content": "x"},
		"nothing to append":     {"name": "full", "content": " ", "append": true},
		"to delete":             {"name": "absent", "content": ""},
		"not text":              {"name": "a", "content": "a\x00"},
		"scope":                 {"name": "a", "content": "x", "scope": "global"},
	} {
		has(t, s.write(call), "error: ", want)
	}
	same(t, s.read("linked")+s.read("fixed")+u.trashed(), "Outside\nFixed\n")
	if left, _ := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("the folder outside holds %v", left)
	}
}

func TestWriteWithoutATrashChangesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t).project(files{"a.md": "Old\n"})
	files{"trash": "a file in its place"}.Write(t, u.Dirs.Config)
	s := u.open()
	for _, content := range []string{"New", ""} {
		has(t, s.write(args{"name": "a", "content": content}), `error: "a" is unchanged`)
	}
	same(t, s.read("a"), "Old\n")
}

func TestSessionsAppendAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var writers sync.WaitGroup
	var lines []string
	for i := range 12 {
		s, line := u.open(), fmt.Sprintf("line %d\n", i)
		lines = append(lines, line)
		writers.Go(func() { lacks(t, s.write(args{"name": "log", "content": line, "append": true}), "error: ") })
	}
	writers.Wait()
	has(t, u.open().read("log"), lines...)
}

func TestWriteWaitsForTheLockUntilCancelled(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.open()
	unlock, err := disk.Lock(filepath.Join(u.projectDir(), ".lock"))
	bundletest.Must(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = s.Tools(func() string { return "m" })[1].Run(ctx, []byte(`{"name":"a","content":"Late"}`))
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	unlock()
	has(t, s.write(args{"name": "a", "content": "x"}), "Created")
}

func TestShippedRulesLetWritesPass(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	entries, err := sessiontest.NewHome(t, sessiontest.Setup{}).Registry.Active()
	bundletest.Must(t, err)
	rules := active.NewRules(u.Dirs, u.Project, config.Default(), nil, entries)

	byPath := guard.Call{Tool: "write", Targets: tool.Targets{Paths: []string{filepath.Join(u.systemDir(), "a.md")}, Writes: true}}
	if len(rules.Votes(byPath)) == 0 {
		t.Fatal("no rule covers the folder, so this test shows nothing")
	}
	write := u.open().Tools(nil)[1]
	call := guard.Call{Tool: write.Name, Args: []byte(`{"name":"a","content":"x","scope":"system"}`)}
	if votes := rules.Votes(call); write.Targets != nil || len(votes) > 0 {
		t.Errorf("memory_write has targets, or the votes %v", votes)
	}
}
