package checkpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestUndoAndRedoGiveEachTree tries $UNDO_SEEDS seeds.
func TestUndoAndRedoGiveEachTree(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("UNDO_SEEDS"), "10"))
	if err != nil {
		t.Fatal("UNDO_SEEDS must be a number")
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			m := meddler{newProject(t, []string{"", "git init -q; echo '* text eol=crlf' >.gitattributes"}[seed%2]), rand.New(rand.NewPCG(uint64(seed), 0))}
			for range 15 {
				m.meddle()
			}
			trees := []map[string]string{m.files()}
			for range 4 {
				m.during(m.calls)
				if now := m.files(); !maps.Equal(now, trees[len(trees)-1]) {
					trees = append(trees, now)
				}
			}
			for i := len(trees) - 2; i >= 0; i-- {
				m.sometimesResume()
				m.undo()
				m.wantFiles(trees[i])
			}
			if _, err := m.Undo(t.Context()); !errors.Is(err, ErrNoUndo) {
				t.Errorf("one undo too many gave %v", err)
			}
			for _, tree := range trees[1:] {
				m.sometimesResume()
				m.redo()
				m.wantFiles(tree)
			}
			if len(m.warnings) > 0 {
				t.Errorf("warnings: %q", m.warnings)
			}
		})
	}
}

// A meddler changes a project at random. A change that the tree does not allow fails, as a command's would.
type meddler struct {
	*project
	random *rand.Rand
}

func (m meddler) sometimesResume() {
	if m.random.IntN(2) == 0 {
		m.open("first")
	}
}

func (m meddler) calls() {
	for range 1 + m.random.IntN(4) {
		if path := m.path(); m.random.IntN(3) == 0 {
			done := m.Recorder.Files(path)
			m.write(path)
			done()
			continue
		}
		done := m.Recorder.Project(m.Context(), m.tasks)
		for range 1 + m.random.IntN(5) {
			m.meddle()
		}
		done()
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (m meddler) name() string {
	return pick(m.random, "a", "a", "b", "b", "a.b", "-rf", "two words", "line\nbreak", "100%", "\xff\xfe", "é\"*\\")
}

// path returns one that exists, about half of the time.
func (m meddler) path() string {
	path := m.root
	for range 1 + m.random.IntN(3) {
		entries, _ := os.ReadDir(path)
		name := m.name()
		if len(entries) > 0 && m.random.IntN(3) > 0 {
			name = pick(m.random, entries...).Name()
		}
		if strings.HasPrefix(name, ".git") {
			name = "a"
		}
		path += "/" + name
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			break
		}
	}
	return path
}

func (m meddler) write(path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	_ = os.WriteFile(path, []byte(pick(m.random, "", "one\n", "two\n", "one\r\ntwo", "\ufeffbom\n", "\x00\x01\xff", strings.Repeat("long\n", 5000))), 0o644)
}

func (m meddler) meddle() {
	switch path := m.path(); m.random.IntN(12) {
	case 0:
		_ = os.RemoveAll(path)
	case 1:
		_ = os.Rename(path, m.path())
	case 2:
		_ = os.Chmod(path, pick[fs.FileMode](m.random, 0o700, 0o755, 0o741, 0o775|fs.ModeSetgid))
	case 3:
		_ = os.RemoveAll(path)
		_ = os.Symlink(m.name(), path)
	case 4: // a file turns into a folder
		_ = os.Remove(path)
		m.write(path + "/" + m.name())
	case 5: // and a folder into a file
		_ = os.RemoveAll(path)
		m.write(path)
	case 6:
		_ = os.MkdirAll(path, 0o750)
	case 7:
		if !m.exists(path) && os.MkdirAll(path, 0o755) == nil {
			m.sh("git init -q --template= '" + path + "'")
		}
	default:
		m.write(path)
	}
}

func (m meddler) exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
