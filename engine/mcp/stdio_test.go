package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"chi/engine/mcp"
)

const allTools = "chatter die echo env fail freeze grow huge junk odd wait"

func TestAServerStartsOnlyWhenItMust(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "KEY=first-secret")
	first := w.pool(w.unruly())
	if status := w.status(first); status.State != mcp.Idle || status.ToolCount != nil {
		t.Errorf("before any use: %+v", status)
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { w.want(w.names(first), allTools) })
	}
	callers.Wait()
	first.Close()
	w.want(w.call(first, "echo", `{}`), "the session is ending")

	second := w.pool(w.unruly() + ", timeout: 2m, tools: [e*, wait]")
	if got := w.names(second); got != "echo env wait" {
		t.Errorf("filtered: %s", got)
	}
	w.want(w.call(second, "die", `{}`), `config.yml:4: bundles.mcp.servers.s.tools: "die" is not among them`)
	w.wantStarts(1)
	w.want(w.call(second, "echo", `{"text": "hi"}`), `"text":"hi"`)
	w.wantStarts(2)

	w.env = append(w.env, "KEY=second-secret")
	w.names(w.pool(w.unruly()))
	w.wantStarts(3)
	w.want(w.read("mcp/*"), `{"format":1,`)
	w.refuse(w.read("mcp/*")+w.read("log"), "-secret")
}

func TestTheCacheFollowsTheServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pool := w.pool(w.unruly())
	w.call(pool, "grow", `{"text": "zebra"}`)
	w.until("the cache to change", func() bool { return strings.Contains(w.read("mcp/*.json"), "zebra") })
	w.want(w.names(pool), "wait zebra")

	next := w.pool(w.unruly())
	w.want(w.names(next), "zebra")
	before := w.status(next).Revision
	w.call(next, "echo", `{}`)
	w.refuse(w.names(next)+w.read("mcp/*"), "zebra")
	if w.status(next).Revision <= before {
		t.Error("the revision did not grow")
	}
}

func TestStoredCaches(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.names(w.pool(w.unruly()))
	paths, _ := filepath.Glob(w.dir + "/mcp/*")
	for _, c := range []struct{ stored, names, after string }{
		{`{"format":1,"tools":[{"name":"old","description":"","inputSchema":{"type":"object"}}]}`, "old", "old"},
		{`{"format":1,"too`, allTools, `"echo"`},
		{`{"format":2,"tools":"new"}`, allTools, `"format":2`},
	} {
		w.must(os.WriteFile(paths[0], []byte(c.stored), 0o600))
		w.want(w.names(w.pool(w.unruly())), c.names)
		w.want(w.read("mcp/*"), c.after)
	}
}

func TestStarts(t *testing.T) {
	t.Parallel()
	for habit, want := range map[string]string{
		"circular": allTools,
		"modern":   allTools,
		"endless":  "its list of tools is too long",
		"crash":    "error: cannot start: the server exited with code 3\nstderr: bad token [redacted]",
	} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "KEY=open-sesame")
			w.want(w.names(w.pool(w.unruly(habit))), want)
			w.refuse(w.read("log"), "open-sesame")
		})
	}
}

func TestAServerThatNeverAnswersIsStopped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pool := w.pool(w.unruly("mute") + ", timeout: 200ms")
	w.want(w.names(pool), "cannot start: no answer within 200ms", "raise its timeout")
	if status := w.status(pool); status.State != mcp.Failed || !strings.Contains(*status.Error, "no answer") {
		t.Errorf("got %+v", status)
	}
	pool.Close()
	w.wantAllGone()
}

func TestTheNextCallWorks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tool, want string
		starts     int
	}{
		{"die", "error: the server died by SIGKILL\nstderr: out of cheese", 2},
		{"huge", "error: the server sent a message larger than 16 MiB", 2},
		{"junk", `"text":"hi"`, 1},
		{"chatter", `"text":"hi"`, 1},
		{"odd", "error: ", 1},
	} {
		t.Run(c.tool, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			pool := w.pool(w.unruly())
			w.want(w.call(pool, c.tool, `{"text": "hi"}`), c.want)
			w.want(w.call(pool, "echo", `{"text": "again"}`), "again")
			pool.Close()
			w.wantStarts(c.starts)
			w.wantAllGone()
			if size := len(w.read("log")); size > 64<<10 {
				t.Errorf("the log has %d bytes", size)
			}
		})
	}
}

func TestAFrozenServerIsReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pool := w.pool(w.unruly() + ", timeout: 1")
	started := func() bool { return !strings.Contains(w.call(pool, "echo", `{}`), "error") } // a loaded machine may need tries
	w.until("a start", started)
	frozen := make(chan string)
	go func() { frozen <- w.call(pool, "freeze", `{}`) }()
	w.untilNoted("call freeze")
	w.want(w.call(pool, "echo", `{"text": "`+strings.Repeat("more than a pipe holds", 10_000)+`"}`), "no answer within 1s")
	w.want(<-frozen, "no answer within 1s")
	w.until("a fresh start", started)
	pool.Close()
	w.wantAllGone()
}

func TestACancelledCallIsWithdrawn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pool := w.pool(w.unruly())
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := pool.Call(ctx, "s", "wait", json.RawMessage(`{}`))
		ended <- err
	}()
	w.untilNoted("call wait")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	w.untilNoted("cancelled")
	if status := w.status(pool); status.State != mcp.Running || status.Error != nil {
		t.Errorf("got %+v", status)
	}
}

func TestCloseEndsAServerThatIgnoresTERM(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pool := w.pool(w.unruly("stubborn"))
	ended := make(chan string)
	go func() { ended <- w.call(pool, "wait", `{}`) }()
	w.untilNoted("call wait")
	pool.Close()
	w.want(<-ended, "the session is ending")
	w.want(w.read("journal"), "input closed")
	w.wantAllGone()
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "GH_TOKEN=given", "OTHER_TOKEN=withheld", "PLAIN=inherited", "EMPTY=")
	w.must(os.Mkdir(w.dir+"/sub", 0o700))
	keys := strings.Replace(w.unruly(), "env: {", "cwd: ~/sub, env: {A: '${GH_TOKEN}', B: '${EMPTY:-b}${EMPTY}', C: '$${C} $C', PYTHONPATH: 007, ", 1)
	got := w.call(w.pool(keys), "env", `{}`)
	w.want(got, `A=given\n`, `B=b\n`, `C=${C} $C\n`, "PYTHONPATH=007", "PLAIN=inherited", "cwd="+w.dir+"/sub")
	w.refuse(got, "_TOKEN")
}

func TestBadEntries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for keys, want := range map[string]string{
		``:                                        "s: want either command or url",
		`command: [a], url: "http://a.invalid"`:   "s: want either command or url",
		`command: npx -y thing`:                   "s.command: want a list",
		`command: a, args: [b]`:                   "s.args: the arguments belong in command",
		`command: [a], headers: {A: b}`:           "s.headers: only a server with a url has this",
		`command: [a], timeout: soon`:             "s.timeout: want seconds",
		`command: [a], timeout: 0`:                "s.timeout: want seconds",
		`command: [a], tools: ["["]`:              `s.tools: "[" is not a valid pattern`,
		`command: [a], env: [b]`:                  "s.env: want keys with values",
		`command: [a], env: {A: "${UNSET}"}`:      "s.env.A: the variable UNSET is not set",
		`command: [a, "${OPEN"]`:                  "s.command: want ${NAME} or",
		`url: a.invalid/mcp`:                      "s.url: want an address",
		`url: "http://a.invalid", cwd: b`:         "s.cwd: only a server with a command has this",
		`url: "http://a.invalid", headers: {a b}`: "s.headers.a b: want a header's name",
	} {
		pool := w.pool(keys)
		if w.status(pool).State != mcp.Failed {
			t.Fatalf("{%s} was accepted", keys)
		}
		w.want(w.names(pool), "config.yml:4: bundles.mcp.servers."+want)
	}
	w.want(w.names(w.pool("command: [no-such-mcp-server]")), `error: "no-such-mcp-server": not found on PATH`)
	w.want(w.names(w.pool("command: [./absent]")), "error: cannot start ./absent: no such file")
}
