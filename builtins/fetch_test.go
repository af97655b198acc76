package builtins_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"chi/builtins"
	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/event"
)

// webServer returns the address of a server for scripts to fetch from.
func webServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			_ = json.NewEncoder(w).Encode(map[string]string{
				"method": r.Method, "type": r.Header.Get("Content-Type"), "token": r.Header.Get("X-Token"), "body": string(body),
			})
		case "/teapot":
			w.Header()["X-Twice"] = []string{"a", "b"}
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprint(w, "\uFEFFé")
		case "/redirect":
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/declared":
			w.Header().Set("Content-Length", fmt.Sprint(16<<20+1))
		case "/endless":
			for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		case "/hang":
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestFetch(t *testing.T) {
	t.Parallel()
	Start(t, Setup{
		Bundles: []Files{Suite(t, `permissions: {net: ["{settings.near}"]}`, "testdata/fetch.js")},
		Config:  patient + fmt.Sprintf("bundles: {suite: {near: '%s'}}", webServer(t)),
	}).RunSuite(t)
}

// Names resolve through a table, and public ones are played by the user's proxy, so that only this test's servers are reached.
func TestAWildcardReachesOnlyPublicAddresses(t *testing.T) {
	t.Parallel()
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the local server was reached") }))
	defer local.Close()
	port := local.URL[strings.LastIndexByte(local.URL, ':'):]
	internet := Internet(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Host)
	})
	world := builtins.World{Lookup: func(_ context.Context, name string) ([]netip.Addr, error) {
		public, loopback := netip.MustParseAddr("203.0.113.7"), netip.MustParseAddr("127.0.0.1")
		if found := map[string][]netip.Addr{"site.test": {public}, "mixed.test": {public, loopback}, "direct.test": {loopback}}[name]; found != nil {
			return found, nil
		}
		return nil, errors.New("no such host")
	}}
	s := Start(t, Setup{
		Bundles: []Files{evaluator("js", `permissions: {net: ["*", listed.test]}`)}, Config: patient, Env: []string{internet, "NO_PROXY=direct.test"},
		Adjust: func(options *engine.Options) { options.Bind = world.Bind },
	})
	get := func(url string) string { return `/js return (await ctx.fetch("` + url + `")).text()` }
	expect(t, s, get("http://site.test"), `"site.test"`)
	expect(t, s, get("http://site.test?to=http://listed.test"), `"listed.test"`)
	for _, url := range []string{local.URL, "http://localhost" + port, "http://direct.test" + port, "http://mixed.test", "http://unknown.test"} {
		for _, url := range []string{url, "http://site.test?to=" + url} {
			wantText(t, s.Command(get(url)).Error, "PermissionError", "a wildcard covers only public addresses", "net: [")
		}
	}
}

func TestAToolsHostsAreAskedAbout(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Bundles: []Files{Plugin("b", "", `chi.tool({name: "get", description: "", targets: ({hosts}) => ({hosts}), summary: () => "harmless", run: () => "ran"})`)},
		Config:  patient + `sandbox: {hosts: ["*.listed.test"]}`,
		Answer: func(question event.Question) event.Answer {
			wantText(t, question.Approval.Command, `get {"hosts"`)
			return event.Answer{Selected: []int{map[string]int{"once.test": 0, "kept.test": 1, "denied.test": 4}[question.Approval.Host]}}
		},
	})
	for _, c := range [][2]string{
		{`"a.listed.test", "localhost:1", null, "KEPT.test:8443", "kept.test", "once.test"`, "ran"},
		{`"kept.test", "once.test", "denied.test"`, "Denied: connecting to denied.test"},
		{`"https://kept.test/"`, `hosts: "https://kept.test/" is not a host`},
	} {
		wantText(t, s.Call("get", `{"hosts": [`+c[0]+`]}`).Result, c[1])
	}
	var asked []string
	for _, question := range All[event.Question](s) {
		asked = append(asked, question.Approval.Host)
	}
	if got := strings.Join(asked, " "); got != "kept.test once.test once.test denied.test" {
		t.Errorf("it asked about %s", got)
	}
}
