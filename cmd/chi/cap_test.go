package main

import (
	"strings"
	"sync/atomic"
	"testing"

	"chi/engine/model/modeltest"
)

// serveEndlessWork installs cost-cap, and a model that calls a tool in every reply. It returns the count of requests.
func (u user) serveEndlessWork(bill func(modeltest.Reply) modeltest.Reply) *atomic.Int32 {
	u.Helper()
	var requests atomic.Int32
	server := modeltest.StartFunc(u, func(modeltest.Request) modeltest.Reply {
		requests.Add(1)
		return bill(modeltest.Call("read", `{"path": "a"}`))
	})
	u.write("home/.config/chi/config.yml", "model: local:m\n"+hostConfig(server.URL))
	u.run("chi", "bundle", "install", "cost-cap", "--yes")
	return &requests
}

func TestTheCapHoldsAModelWithNoPrice(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	requests := u.serveEndlessWork(func(reply modeltest.Reply) modeltest.Reply { return reply.Usage(99_000, 1000) })
	u.wantIn(u.ends(1, "chi", "-p", "go", "--set", "cost-cap.cap=1"), "1,000,000 tokens with no price", "the cap is $1.00")
	if requests.Load() != 10 {
		t.Errorf("%d requests were made", requests.Load())
	}
}

func TestOneCapHoldsASessionAndItsForks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	requests := u.serveEndlessWork(func(reply modeltest.Reply) modeltest.Reply { return reply.Cost(0.05) })
	u.write("fan/manifest.yml", "name: fan\nversion: 1.0.0\nplugin: {file: plugin.js}\npermissions: {sessions: true}\n")
	u.write("fan/plugin.js", `export default (chi) => chi.command({name: "fan", description: "Fork.", async run(_, ctx) {
		return (await Promise.all([1, 2, 3].map(() => ctx.sessions.fork()))).join(" ");
	}})`)
	u.run("chi", "bundle", "install", u.path("fan"), "--yes")
	u.ends(1, "chi", "-p", "go", "--max-steps", "2")
	root, setting := u.onlySession(), "--set=cost-cap.cap=0.5"
	forks := strings.Fields(u.run("chi", "--resume", root, setting, "-p", "/fan"))

	u.ends(1, "chi", "--resume", forks[0], "-p", "go", "--max-steps", "5")
	for _, fork := range forks[1:] {
		u.wantIn(u.ends(1, "chi", "--resume", fork, "-p", "go"), "$0.50 spent, and the cap is $0.50")
	}
	u.wantIn(u.run("chi", "--resume", root, setting, "-p", "/cap 0.6"), "$0.50 spent")
	u.run("chi", "sessions", "delete", root)
	u.wantIn(u.ends(1, "chi", "--resume", forks[2], "-p", "go"), "$0.60 spent, and the cap is $0.60")
	u.wantIn(u.ends(1, "chi", "--resume", forks[2], "-p", "go", "--set=cost-cap.cap=0.7"), "$0.70 spent")
	if requests.Load() != 14 {
		t.Errorf("%d requests were made", requests.Load())
	}
}
