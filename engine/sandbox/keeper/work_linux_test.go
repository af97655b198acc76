package keeper

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"chi/engine/config"
)

func TestGitCommit(t *testing.T) {
	w := newWorld(t)
	w.allows("git init -q; git add .; git commit -qm first")
	w.outside("git worktree add -q ~/linked")
	w.place.Project = config.FindProject(w.home + "/linked")
	w.equal(w.allows("echo x > new; git add .; git commit -qm second; git rev-list --count HEAD"), 2)
	w.refuses("echo x > ~/project/file")

	// A folder cannot claim another's repository.
	w.write(w.home+"/other/.git", "gitdir: "+w.project+"/.git\n")
	w.place.Project = config.Project{Cwd: w.home + "/other", RepoRoot: w.home + "/other", GitDir: w.project + "/.git"}
	w.refuses("echo x > ~/project/.git/new")
}

func TestDevServer(t *testing.T) {
	w := newWorld(t)
	address, pid, _ := strings.Cut(w.allows("mkfifo up; $SELF play serve up > /dev/null 2>&1 & cat up"), " ")
	browser := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := browser.Get("http://" + address)
	must(t, err)
	response.Body.Close()
	w.allows("$SELF play dial tcp "+address, "kill "+pid+"; while kill -0 "+pid+"; do sleep 0.01; done")
	if response, err := browser.Get("http://" + address); err == nil {
		response.Body.Close()
		t.Error("the server still answers")
	}
}

// says returns what a program of the user's own prints, or skips the test.
func (w *world) says(argv ...string) string {
	w.Helper()
	output, err := exec.Command(argv[0], argv[1:]...).Output()
	if err != nil {
		w.Skipf("%s does not run: %v", argv[0], err)
	}
	return strings.TrimSpace(string(output))
}

func TestToolchainGo(t *testing.T) {
	w := newWorld(t)
	w.write(w.project+"/go.mod", "module example\n")
	w.write(w.project+"/main.go", "package main\nfunc main() {}\n")
	w.write(w.project+"/main_test.go", "package main\nimport \"testing\"\nfunc TestMain(m *testing.M) { m.Run() }\n")
	// An empty cache would have the standard library compiled first.
	cache := w.says("go", "env", "GOCACHE")
	if _, err := os.Stat(cache); err != nil {
		w.allows("go mod tidy; go list -m; test -d ~/.cache/go-build")
		return
	}
	w.place.Env = append(w.place.Env, "GOCACHE="+cache)
	w.allows("go test -vet=off; mkdir ~/go/pkg/mod/cache")
	w.refuses("mkdir ~/go/bin")
}

func TestToolchainCargo(t *testing.T) {
	w := newWorld(t)
	w.place.Env[0] = "PATH=" + w.says("rustc", "--print", "sysroot") + "/bin:" + os.Getenv("PATH")
	w.equal(w.allows("cargo new -q --vcs none hello; cd hello; cargo build -q --offline; target/debug/hello"), "Hello, world!")
	w.refuses("mkdir ~/.cargo/bin")
}

func TestToolchainPython(t *testing.T) {
	w := newWorld(t)
	w.allows(w.says("python3", "-c", "import sys, venv; print(sys.executable)") + " -m venv --without-pip .venv")
	w.allows(`.venv/bin/python -c '
import multiprocessing, os, shutil, socket
socket.getaddrinfo("localhost", 80); os.openpty(); shutil.copy2("file", "copy")
with multiprocessing.get_context("fork").Pool(1) as pool: pool.map(abs, [1])'`)
	w.refuses(`.venv/bin/python -c 'import os; print(open(os.path.expanduser("~/.ssh/id")).read())'`)
}

func TestToolchainMake(t *testing.T) {
	w := newWorld(t)
	w.needs("make", "cc")
	w.write(w.project+"/hello.c", "int main(void) { return 0; }\n")
	w.write(w.project+"/Makefile", "check: hello\n\tinstall -D hello out/hello && out/hello\n")
	w.allows("make -j2")
}
