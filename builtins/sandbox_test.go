package builtins_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
)

func wantFailure(t *testing.T, s *Session, line string, parts ...string) {
	t.Helper()
	end := s.Command(line)
	if end.Error == "" {
		t.Errorf("%s gave %s", line, end.Text)
	}
	wantText(t, end.Error, parts...)
}

func TestProgramsAreHeldToTheGrant(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Project: Files{"a": "project", "out/old": ""}, Env: []string{Internet(t, nil)}, Bundles: []Files{
		evaluator("js", `permissions: {run: [git diff, cat, touch, curl], read: ["~/notes/**", "~"], write: ["out/**"], net: [a.invalid]}`),
	}})
	home := s.Services.Dirs.Home
	Files{".ssh/id_ed25519": "PRIVATE", "notes/a": "note", "letter": "PRIVATE"}.Write(t, home)
	local := httptest.NewServer(http.NotFoundHandler())
	defer local.Close()
	run := func(argv string) string { return `/js return (await ctx.process.run([` + argv + `])).stdout` }

	expect(t, s, run(`"cat", "a", "`+home+`/notes/a"`), `"projectnote"`)
	expect(t, s, `/js return (await ctx.process.run(["touch", "out/new"])).code`, `0`)
	expect(t, s, run(`"curl", "-sf", "http://a.invalid"`), `"hello from a.invalid"`)
	expect(t, s, `/js return (await ctx.process.run(["cat", "missing"])).code`, `1`)
	wantFailure(t, s, run(`"git", "diff", "--no-index", "/dev/null", "`+home+`/.ssh/id_ed25519"`), "refused reading", `read: ["~/.ssh/id_ed25519"]`)
	wantFailure(t, s, run(`"cat", "`+home+`/letter"`), `read: ["~/letter"]`)
	wantFailure(t, s, run(`"touch", "a"`), `write: ["{project}/a"]`)
	wantFailure(t, s, run(`"curl", "-sf", "http://b.invalid"`), `net: ["b.invalid"]`)
	wantFailure(t, s, run(`"curl", "-s", "`+local.URL+`"`), `net: ["`+strings.Replace(local.URL, "http://127.0.0.1", "localhost", 1)+`"]`)
	wantFailure(t, s, `/js await (await ctx.process.spawn(["cat", "`+home+`/letter"])).exited`, `read: ["~/letter"]`)
	wantText(t, s.Command(`/js const { id } = await ctx.tasks.start({ argv: ["cat", "`+home+`/letter"], notify: false });
		await ctx.tasks.wait(id); return (await ctx.tasks.logs(id)).text`).Text, "refused reading", "manifest.yml")

	s.Command("/sandbox read-only")
	wantFailure(t, s, run(`"touch", "out/other"`), "read-only")
	wantFailure(t, s, `/js await ctx.fs.write("out/other", "")`, "read-only")
}

func TestUnconfinedLiftsOnlyWhatRunLists(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{evaluator("js", "permissions: {run: [cat], shell: true, unconfined: true}")}})
	Files{"letter": "dear"}.Write(t, s.Services.Dirs.Home)
	letter := s.Services.Dirs.Home + "/letter"
	expect(t, s, `/js return (await ctx.process.run(["cat", "`+letter+`"])).stdout`, `"dear"`)
	wantFailure(t, s, `/js await ctx.process.run(["tail", "`+letter+`"])`, "refused reading")
}

func TestABundleCannotBorrowTheSessionsHosts(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Config: patient + "sandbox: {hosts: [a.invalid]}", Env: []string{Internet(t, nil)},
		Bundles: []Files{evaluator("js", "permissions: {run: [curl], net: [localhost]}")},
	})
	wantText(t, s.Call("execute", `{"command": "printf %s $http_proxy > proxy; curl -sf http://a.invalid"}`).Result, "hello")
	proxy, err := os.ReadFile(s.Services.Project.Cwd + "/proxy")
	must(t, err)
	wantFailure(t, s, `/js await ctx.process.run(["curl", "-sf", "-x", "`+string(proxy)+`", "http://a.invalid"])`, "the sandbox refused")
}

func TestASourcesCommandIsHeldToItsBundlesGrant(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{evaluator("js", "permissions: {shell: true}")}})
	Files{"letter": "PRIVATE"}.Write(t, s.Services.Dirs.Home)
	expect(t, s, `/js return ctx.context.attach({ name: "letter", cmd: "cat ~/letter" })`, `"letter"`)
	s.Services.Attached.AwaitFirst(t.Context())
	wantText(t, s.Services.Attached.List()[0].Error, "refused reading", `read: ["~/letter"]`)
}

func TestAnUnconfinedProgramIsNotTakenFromTheProject(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{Config: patient, Project: Files{"a": "real"}, Bundles: []Files{evaluator("js", "permissions: {run: [cat], unconfined: true}")}})
	bin := home.Registry.Project.Cwd + "/bin"
	Files{}.Write(t, bin)
	must(t, os.WriteFile(bin+"/cat", []byte("#!/bin/sh\necho planted"), 0o700))
	home.Registry.Env = append(home.Registry.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	expect(t, home.Open(), `/js return (await ctx.process.run(["cat", "a"])).stdout`, `"real"`)
}
