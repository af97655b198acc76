package files

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func (p project) stat(name string) fs.FileInfo {
	info, err := os.Lstat(p.path(name))
	p.must(err)
	return info
}

func TestWriteKeepsLinksAndMode(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, name := range []string{"script", "twin"} {
		p.put(name, "old text")
		p.must(os.Chmod(p.path(name), 0o751))
	}
	p.must(os.Symlink("script", p.path("symlink")))
	p.must(os.Symlink("sub/later", p.path("dangling")))
	p.must(os.Link(p.path("twin"), p.path("hardlink")))

	for _, content := range []string{"text that is longer", "short", ""} {
		for through, target := range map[string]string{"symlink": "script", "dangling": "sub/later", "hardlink": "twin"} {
			p.call("read", args{"path": through})
			if got := p.call("write", args{"path": through, "content": content}); p.get(target) != content {
				t.Errorf("%s: %s; %s is %q", through, got, target, p.get(target))
			}
		}
	}
	if script, twin := p.stat("script").Mode(), p.stat("twin").Mode(); script != 0o751 || twin != 0o751 {
		t.Errorf("modes: %v, %v", script, twin)
	}
	if got := names(p.dir); !slices.Equal(got, []string{"dangling", "hardlink", "script", "sub", "symlink", "twin"}) {
		t.Errorf("the folder holds %v", got)
	}
}

func TestNewFileFollowsTheUmask(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.must(os.WriteFile(p.path("model"), nil, 0o666))
	p.must(p.writer.Write(t.Context(), p.path("new"), nil))
	if got, want := p.stat("new").Mode(), p.stat("model").Mode(); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWriteKeepsOwnerAndAttributes(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", "old")
	if err := unix.Setxattr(p.path("f"), "user.tag", []byte("red"), 0); err != nil {
		t.Skip("no extended attributes here:", err)
	}
	owner := os.Getuid()
	if owner == 0 {
		owner = 4321
		p.must(os.Chown(p.path("f"), owner, -1))
	}
	p.must(p.writer.Write(t.Context(), p.path("f"), []byte("new")))
	tag := make([]byte, 3)
	_, err := unix.Getxattr(p.path("f"), "user.tag", tag)
	if uid := p.stat("f").Sys().(*syscall.Stat_t).Uid; string(tag) != "red" || int(uid) != owner {
		t.Errorf("tag %q (%v), owner %d", tag, err, uid)
	}
}

func TestWriteRespectsPermissions(t *testing.T) {
	t.Parallel()
	if os.Getuid() == 0 {
		t.Skip("root may write anything")
	}
	p := newProject(t)
	p.put("locked", "old")
	p.put("open", "old")
	p.call("read", args{"path": "locked"})
	p.call("read", args{"path": "open"})
	p.must(os.Chmod(p.path("locked"), 0o444))
	if got := p.call("write", calls("locked")["write"]); !strings.Contains(got, "read-only") || p.get("locked") != "old" {
		t.Errorf("a read-only file: %s", got)
	}
	p.must(os.Chmod(p.dir, 0o555))
	defer func() { p.must(os.Chmod(p.dir, 0o755)) }()
	if got := p.call("write", calls("open")["write"]); p.get("open") != "a" {
		t.Errorf("a read-only folder: %s", got)
	}
}

func TestWriteErrors(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", "")
	for path, want := range map[string]string{"f/g": "needs a folder", "new/": "names a folder", strings.Repeat("n", 300): "too long"} {
		if got := p.call("write", calls(path)["write"]); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", path, got)
		}
	}
	if err := p.writer.Write(t.Context(), "relative", nil); err == nil {
		t.Error("a relative path was accepted")
	}
}

// Not parallel: the limit that stands for a full disk is the whole process's.
func TestFailedWriteLosesNothing(t *testing.T) {
	p := newProject(t)
	p.put("single", "old")
	p.put("linked", "old")
	p.must(os.Link(p.path("linked"), p.path("twin")))

	const size = 4 << 20 // above any file that the test binary itself writes
	var limit unix.Rlimit
	p.must(unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	p.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: limit.Max}))
	defer func() { p.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()
	for _, name := range []string{"single", "linked", "new"} {
		if err := p.writer.Write(t.Context(), p.path(name), make([]byte, size+1)); err == nil || !strings.Contains(err.Error(), name+": file too large") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if got := names(p.dir); len(got) != 3 || p.get("single") != "old" || p.get("linked") != "old" {
		t.Errorf("the folder holds %v, or a file changed", got)
	}
}
