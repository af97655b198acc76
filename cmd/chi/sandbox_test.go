package main

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"chi/builtins/sessiontest"
	"chi/engine/model/modeltest"
)

func TestNpmInstallsFromAnAllowedHost(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip(err)
	}
	const manifest = `{"name": "tiny", "version": "1.0.0"}`
	internet := sessiontest.Internet(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".tgz") {
			fmt.Fprint(w, `{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "tiny", "version": "1.0.0", "dist": {"tarball": "http://registry.invalid/tiny.tgz"}}}}`)
			return
		}
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		archive := tar.NewWriter(zipped)
		defer archive.Close()
		_ = archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))})
		_, _ = io.WriteString(archive, manifest)
	})
	u := newUser(t)
	u.write("work/package.json", "{}")
	u.serve("sandbox: {hosts: [registry.invalid]}\n")
	install := u.command("chi", "sandbox", "--", "npm install --no-audit --no-update-notifier --registry http://registry.invalid tiny")
	install.Env = append(install.Env, internet)
	if output, err := install.CombinedOutput(); err != nil || u.read("work/node_modules/tiny/package.json") != manifest {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestATaskThatOutlivesChiStaysConfinedAndKeepsItsHosts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.gatedTask() // for its gate
	u.write("work/job", "read <gate; curl -s http://listed.invalid; echo; curl -s http://other.invalid; touch ~/out")
	hang := modeltest.Hang()
	u.serve("sandbox: {hosts: [listed.invalid]}\n", modeltest.Call("async_run", `{"name": "job", "command": "bash job"}`), hang)
	chi := u.command("chi", "-p", "go")
	chi.Env = append(chi.Env, sessiontest.Internet(t, nil))
	u.check(chi.Start())
	<-hang.Reached()
	u.check(chi.Process.Kill())
	u.wantExit(chi, -1)

	u.openGate()
	u.wantIn(u.run("chi", "tasks", "logs", "job", "--follow"),
		"hello from listed.invalid", "other.invalid:80 (its session is not running)", "writing "+u.path("home/out"))
}

func TestConsentShowsUnconfinedAsGrave(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	manifest := func(version, permissions string) {
		u.write("b/manifest.yml", "name: b\nversion: "+version+"\npermissions: "+permissions)
	}
	manifest("1", "{run: [git]}")
	u.wantIn(u.run("chi", "bundle", "install", "../b", "--yes"), "`git` with any further arguments, in a sandbox")
	manifest("2", "{run: [git], unconfined: true}")
	u.wantIn(u.run("chi", "bundle", "upgrade", "../b", "--yes"), "`git` with any further arguments, OUTSIDE THE SANDBOX", "read your keys")
	manifest("3", "{run: [git, gh], unconfined: true}")
	u.wantIn(u.run("chi", "bundle", "upgrade", "../b", "--yes"), "`gh` with any further arguments, OUTSIDE THE SANDBOX", "read your keys")
}
