package main

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"chi/engine/release"
)

func TestArchivesDependOnContentsAlone(t *testing.T) {
	t.Parallel()
	sums := func(binary string, mode fs.FileMode, when time.Time) string {
		checkout, folder := fstest.MapFS{}, t.TempDir()
		for _, path := range contents(checkout, "linux-arm64") {
			checkout[path] = &fstest.MapFile{Data: []byte(path), Mode: mode, ModTime: when}
		}
		checkout["bin/linux-arm64/chi"].Data = []byte(binary)
		if err := pack(checkout, folder, []string{"linux-arm64"}); err != nil {
			t.Fatal(err)
		}
		return string(read(t, folder, "SHA256SUMS"))
	}
	first := sums("one", 0o600, time.Unix(1, 0))
	if again, other := sums("one", 0o777, time.Now()), sums("two", 0o600, time.Unix(1, 0)); first != again || first == other {
		t.Errorf("want the first two alike, and the third not:\n%s%s%s", first, again, other)
	}
}

func TestAnUnpackedArchiveWorksAlone(t *testing.T) {
	platform, folder := runtime.GOOS+"-"+runtime.GOARCH, t.TempDir()
	makeTarget(t, "dist", "PLATFORMS="+platform, "DIST="+folder)
	name := "chi-" + release.Version + "-" + platform
	want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(read(t, folder, name+".tar.gz")), name)
	if got := string(read(t, folder, "SHA256SUMS")); got != want {
		t.Errorf("SHA256SUMS holds %q, want %q", got, want)
	}
	output(t, exec.Command("tar", "-xzf", filepath.Join(folder, name+".tar.gz"), "-C", folder))
	root := filepath.Join(folder, name)
	read(t, root, "docs/getting-started.md")
	useAlone(t, root, "chi", map[string]string{"bash": "completions/chi.bash", "zsh": "completions/_chi", "fish": "completions/chi.fish"})
}

func TestAnInstallWorksAlone(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "a prefix")
	makeTarget(t, "install", "PREFIX="+prefix)
	useAlone(t, prefix, "bin/chi", map[string]string{
		"bash": "share/bash-completion/completions/chi", "zsh": "share/zsh/site-functions/_chi", "fish": "share/fish/vendor_completions.d/chi.fish",
	})
}

func makeTarget(t *testing.T, args ...string) {
	t.Helper()
	if os.Getenv("CHI_TEST_RELEASE") == "" {
		t.Skip("make test-release runs this: it builds chi again, without -race")
	}
	output(t, exec.Command("make", append([]string{"-C", "../.."}, args...)...))
}

// useAlone is a new user far from the checkout, with no program at all on PATH.
func useAlone(t *testing.T, root, binary string, completions map[string]string) {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	program := read(t, root, binary)
	if bytes.Contains(program, []byte(checkout+"/cmd/chi/main.go")) {
		t.Error("the binary holds the checkout's path")
	}
	if file, err := elf.NewFile(bytes.NewReader(program)); err == nil && slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary is not static")
	}

	work, env := t.TempDir(), []string{"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "PATH=" + t.TempDir()}
	chi := func(args ...string) string {
		cmd := exec.Command(filepath.Join(root, binary), args...)
		cmd.Dir, cmd.Env = work, env
		return output(t, cmd)
	}
	for _, args := range [][]string{{"in-js"}, {"in-ts", "--ts"}} {
		chi(append([]string{"bundle", "new"}, args...)...)
		if trial := chi("bundle", "try", args[0], "-p", "go", "--yes", "--json"); !strings.Contains(trial, `"status":"ok"`) {
			t.Errorf("no tool ran in the trial of %s:\n%s", args[0], trial)
		}
	}
	for shell, path := range completions {
		if chi("completion", shell) != string(read(t, root, path)) {
			t.Errorf("%s is not what chi completion %s prints", path, shell)
		}
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func read(t *testing.T, folder, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
