package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"chi/cmd/chi/doctorcmd"
	"chi/cmd/chi/internal/cli"
	"chi/engine/script"
)

func TestDoctorProvesTheSandboxAndContactsNobody(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serve("colour: red\n")
	report := u.run("chi", "doctor", "--json")
	var d doctorcmd.Diagnosis
	u.check(json.Unmarshal([]byte(report), &d))
	if len(d.Problems) > 0 || len(d.Warnings) != 1 || !d.Model.KeySet || len(d.Sandbox) != 5 || len(d.Bundles) != 1 ||
		strings.Contains(report, "key-for-local") || len(server.Requests()) > 0 {
		t.Fatal(report)
	}
	for i, layer := range d.Sandbox {
		if layer.State != script.LayerWorks && (i < 2 || runtime.GOOS == "linux") {
			t.Errorf("%+v", layer)
		}
	}
}

func TestDoctorNamesEachProblem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	doctor := func(want ...string) {
		t.Helper()
		cmd := u.command("chi", "doctor")
		report, err := cmd.CombinedOutput()
		if u.wantIn(string(report), want...); cmd.ProcessState.ExitCode() != cli.ExitFailure || strings.Contains(string(report), "SECRET") {
			t.Errorf("%v\n%s", err, report)
		}
	}
	doctor("(absent)", "no model is named", "run chi init")

	u.write(configFile, "model: lab:m\nhosts: {lab: {url: 'http://me:SECRET@lab.test/v1?key=SECRET', key_env: LAB_KEY}}\n")
	doctor("lab:m, from config.yml", "http://lab.test/v1", "problem: lab needs a key, and LAB_KEY is not set")

	u.inProcess("bundle", "install", "cost-cap")
	plugins, _ := filepath.Glob(u.path("home/.config/chi/bundles/system/cost-cap/*/plugin.js"))
	u.check(os.WriteFile(plugins[0], []byte("// changed"), 0o600))
	u.write(configFile, "model: a:b\nmax_steps: many\n")
	u.write("home/.local", "a file")
	doctor("(broken)", "config.yml:2: max_steps", "problem: cost-cap: ", "reinstall it", ".local is not a folder", "3 problems.")
}
