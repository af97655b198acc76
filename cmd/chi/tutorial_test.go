package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"chi/engine/bundle/bundletest"
)

// TestTutorial follows docs/tutorial.md as a new user. It saves each block that
// has a title, and runs the commands of each console block.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	bundletest.Must(t, err)
	home := bundletest.Files{".gitconfig": "[user]\nname = Test\nemail = test@example.com\n"}.Folder(t)
	reader := &tutorialReader{t: t, home: home, cwd: home}

	blocks := regexp.MustCompile("(?ms)^```(\\w*)(?: title=\"(.*?)\")?\n(.*?)^```$").FindAllStringSubmatch(string(page), -1)
	for _, block := range blocks {
		switch language, title, text := block[1], block[2], block[3]; {
		case title != "":
			bundletest.Files{title: text}.Write(t, reader.cwd)
		case language == "console":
			for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, shows, _ := strings.Cut(step, "\n")
				reader.run(command, shows)
			}
		default:
			t.Fatalf("this block is neither a file nor commands:\n%s", block[0])
		}
	}
	if shown := strings.Count(string(page), "\n$ "); shown == 0 || reader.ran != shown {
		t.Errorf("ran %d of the page's %d commands", reader.ran, shown)
	}
}

type tutorialReader struct {
	t         *testing.T
	home, cwd string
	ran       int
}

// run wants command to succeed and to print the lines of shows, in order, among others.
func (r *tutorialReader) run(command, shows string) {
	r.t.Helper()
	shell := exec.CommandContext(r.t.Context(), "sh", "-c", command+` && pwd >"$HOME/.cwd"`)
	shell.Dir, shell.Env = r.cwd, []string{"HOME=" + r.home, "TMPDIR=" + r.t.TempDir(), "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	out, err := shell.CombinedOutput()
	if err != nil {
		r.t.Fatalf("$ %s\n%s%v", command, out, err)
	}
	r.cwd, r.ran = strings.TrimSpace(bundletest.Read(filepath.Join(r.home, ".cwd"))), r.ran+1

	rest := out
	for line := range strings.Lines(shows) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*")
		found := regexp.MustCompile("(?m)^" + pattern + "$").FindIndex(rest)
		if found == nil {
			r.t.Fatalf("$ %s\n%sthe tutorial shows, at this point: %s", command, out, line)
		}
		rest = rest[found[1]:]
	}
}
