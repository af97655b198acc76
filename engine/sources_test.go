package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/bundle/bundletest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/source"
	"chi/engine/tool"
)

// provider is a bundle whose script reads NAME://WORD, which it calls NAME-WORD.
func provider(name, script string) Files {
	return Files{
		"manifest.yml": fmt.Sprintf("name: %s\nversion: 1.0.0\nscripts: {p.js: ''}\n"+
			`context_providers: [{match: '^%[1]s://(\w+)', name: '%[1]s-\1', script: p.js}]`, name),
		"scripts/p.js": script,
	}
}

func addToProject(t *testing.T, home *Home, spec source.Spec) source.Source {
	t.Helper()
	added, err := source.ProjectStore(home.Registry.Dirs, home.Registry.Project).Add(spec, time.Now())
	bundletest.Must(t, err)
	return added
}

func push(t *testing.T, to source.Source, text string) {
	t.Helper()
	_, err := to.Receive([]byte(text), time.Now())
	bundletest.Must(t, err)
}

func TestTheFirstRequestWaitsForASourceButNotForEver(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{})
	addToProject(t, home, source.Spec{Name: "brief", Cmd: "sleep 0.1; echo text"})
	addToProject(t, home, source.Spec{Name: "stuck", Cmd: "sleep 600"})
	s := home.Open()
	s.Turn("go")
	if note := latestRequest(s).Last().Content; !strings.Contains(note, "brief is attached (1 line)") || strings.Contains(note, "stuck") {
		t.Errorf("the last message is %s", note)
	}
	s.Close()
	if stuck, err := source.ProjectStore(s.Services.Dirs, s.Services.Project).Find("stuck"); err != nil || stuck.Checks != 0 {
		t.Errorf("the session's end left %+v, %v", stuck, err)
	}
}

func TestPushesWakeAServedSessionWithinItsBudget(t *testing.T) {
	t.Parallel()
	const budget = 10
	home := NewHome(t, Setup{})
	var sources []source.Source
	for i := range budget + 1 {
		sources = append(sources, addToProject(t, home, source.Spec{Name: fmt.Sprint("s", i), Push: true}))
	}
	s := home.Open()
	var serving sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	serving.Go(func() { s.Serve(ctx) })
	for i, each := range sources[:budget] {
		s.Script(modeltest.Say(each.Name))
		push(t, each, `{"text":"SECRET","wake":true}`)
		Await(s, func(end event.TurnEnd) bool { return end.Answer == each.Name })
		if start := All[event.TurnStart](s)[i]; start.Origin != event.FromContext {
			t.Errorf("turn %d is %+v", i, start)
		}
	}
	stop()
	serving.Wait()

	push(t, sources[budget], `{"text":"SECRET","wake":true}`)
	s.Drain(t.Context())
	if turns := len(All[event.TurnStart](s)); turns != budget {
		t.Errorf("there were %d turns", turns)
	}
	s.Turn("go")
	if body := string(latestRequest(s).Body); strings.Count(body, "has its first text") != budget || strings.Contains(body, "SECRET") {
		t.Errorf("the request is %s", body)
	}
}

func TestADelegateAndACompactionKeepTheProjectsSources(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{})
	push(t, addToProject(t, home, source.Spec{Name: "plan", Push: true}), "pears")
	s := home.Open()
	s.Turn("go", modeltest.Call("delegate", `{"task":"read it"}`), modeltest.Call("context_read", `{"name":"plan"}`))
	requests := s.Server.Requests()
	wantParts(t, requests[1].Last().Content, "plan is attached")
	wantParts(t, requests[2].Last().Content, "pears")

	s.Turn("more")
	if end := s.Command("/compact"); end.Error != "" {
		t.Fatal(end.Error)
	}
	wantCall(t, s.Call("context_read", `{}`), tool.OK, "plan is the project's, unread")
	if body := string(latestRequest(s).Body); strings.Count(body, "plan is attached") != 1 {
		t.Errorf("the request is %s", body)
	}
}

func TestAttachingNeedsPermission(t *testing.T) {
	t.Parallel()
	attacher := func(name, permissions string) Files {
		return Plugin(name, "permissions: {"+permissions+"}", `chi.command({name: "`+name+`",
			run: (source, ctx) => ctx.context.attach(JSON.parse(source)).catch((error) => error.name + ": " + error.message)})`)
	}
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{
		attacher("bare", ""), attacher("urls", "context: true"), attacher("shell", "shell: true"), provider("p", `export default () => "text"`),
	}})
	for line, want := range map[string][]string{
		`/bare {"url":"p://a"}`:                             {"PermissionError", "context: true"},
		`/shell {"url":"p://a"}`:                            {"PermissionError", "context: true"},
		`/urls {"name":"c","cmd":"date"}`:                   {"PermissionError", "shell: true"},
		`/urls {"url":"p://a","cmd":"date"}`:                {"TypeError"},
		`/urls {"url":"q://a"}`:                             {"no provider knows"},
		`/shell {"name":"c","cmd":"date","everySeconds":1}`: {"too short"},
		`/urls {"url":"p://b"}`:                             {"p-b"},
		`/shell {"name":"d","cmd":"date"}`:                  {"d"},
	} {
		wantParts(t, s.Command(line).Text, want...)
	}
	if listed := s.Services.Attached.List(); len(listed) != 2 || listed[0].AddedBy != "bundle shell" || listed[1].AddedBy != "bundle urls" {
		t.Errorf("attached: %+v", listed)
	}
}

func TestAMisbehavingProviderFailsOnlyItsRefresh(t *testing.T) {
	t.Parallel()
	const script = `const acts = {
		flood: () => "x".repeat(2 << 20), nothing() {}, denied: (ctx) => ctx.fs.read("/etc/hosts"),
		loop() { for (;;); }, hang: () => new Promise(() => {}),
	};
	export default ({groups}, ctx) => acts[groups[1]](ctx);`
	for limits, acts := range map[string]map[string]string{
		unhurried:                      {"flood": "larger than 1 MiB", "nothing": "returned no text", "denied": "scripts/p.js:2"},
		"limits: {provider_ms: 500}\n": {"loop": "timed out after 0.5 s", "hang": "timed out after 0.5 s"},
	} {
		home := NewHome(t, Setup{Config: limits, Bundles: []Files{provider("p", script)}})
		for act := range acts {
			addToProject(t, home, source.Spec{Name: act, URL: "p://" + act, Provider: "p"})
		}
		s := home.Open()
		for _, listed := range s.Services.Attached.List() {
			failed, err := s.Probe().Fetcher.Refresh(t.Context(), listed)
			bundletest.Must(t, err)
			wantParts(t, failed.Error, acts[listed.Name])
		}
		if end := s.Turn("go"); end.Status != event.OK || s.Notices() != "" {
			t.Errorf("the turn ended %+v, with the notices %q", end, s.Notices())
		}
	}
}

func TestASessionWithoutScriptsLeavesBundlesSourcesToOthers(t *testing.T) {
	t.Parallel()
	noScripts := true
	home := NewHome(t, Setup{
		Config: unhurried, Bundles: []Files{provider("p", `export default () => "text"`)},
		Adjust: func(options *engine.Options) { options.NoScripts = noScripts },
	})
	addToProject(t, home, source.Spec{Name: "page", URL: "p://a", Provider: "p"})
	addToProject(t, home, source.Spec{Name: "users", Cmd: "date"})
	bare := home.Open()
	bare.Turn("go")
	Await(bare, func(e event.Context) bool { return e.Sources[1].Unread })
	if page := bare.Services.Attached.List()[0]; page.Checks != 0 {
		t.Errorf("it was refreshed: %+v", page)
	}

	noScripts = false
	Await(home.Open(), func(e event.Context) bool { return e.Sources[0].Unread })
	wantCall(t, bare.Call("context_read", `{"name":"page"}`), tool.OK, "text")
}
