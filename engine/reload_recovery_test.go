package engine_test

import (
	"context"
	"os"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/tool"
)

// saying is a plugin whose tool, word, returns the expression.
func saying(expression, more string) string {
	return `export default (chi) => { chi.tool({name: "word", description: "", run: () => ` + expression + `}); ` + more + `}`
}

func wantOutcome(t *testing.T, s *Session, name string, status tool.Status, text string) {
	t.Helper()
	if call := s.Call(name, `{"path":"a.txt"}`); call.Status != status || !strings.Contains(call.Result, text) {
		t.Errorf("%s: %s %q, want %s %q; the notices are:\n%s", name, call.Status, call.Result, status, text, s.Notices())
	}
}

func TestARequiredDevInstallIsMendedWhileItBlocks(t *testing.T) {
	t.Parallel()
	const manifest = "name: draft\nversion: 1\nguardrails: {rules.yml: ''}\nplugin: {file: plugin.js"
	s := Start(t, Setup{Project: Files{"a.txt": "text"}, Dev: []Files{{
		"manifest.yml": manifest + ", required: true}", "plugin.js": "broken (", "guardrails/rules.yml": "[]",
	}}})
	wantOutcome(t, s, "read", tool.Denied, "the required bundle draft")
	save(t, s, "manifest.yml", manifest+"}")
	wantOutcome(t, s, "read", tool.OK, "text")

	save(t, s, "plugin.js", saying(`"mended"`, ""))
	save(t, s, "guardrails/rules.yml", "- {id: r, verdict: maybe}")
	wantOutcome(t, s, "word", tool.Denied, "rules.yml:1")
	if notice := Last[event.Notice](s); notice.Level != event.Error || !strings.Contains(notice.Text, "rules.yml:1") {
		t.Errorf("the user is not told of the rules:\n%s", s.Notices())
	}
	save(t, s, "guardrails/rules.yml", "[]")
	wantOutcome(t, s, "word", tool.OK, "mended")
}

func TestAnEditRevivesABundleThatIsOff(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Dev: []Files{{
		"manifest.yml": "name: draft\nversion: 1\nplugin: plugin.js",
		"plugin.js":    `export default (chi) => chi.tool({name: "word", description: "", timeoutMs: 1, run() { for (;;); }})`,
	}}})
	for range 3 {
		wantOutcome(t, s, "word", tool.Failed, "did not finish")
	}
	wantOutcome(t, s, "word", tool.Failed, "it is off")

	save(t, s, "plugin.js", saying(`"mended"`, `chi.on("session_end", () => { for (;;); }, {timeoutMs: 1})`))
	wantOutcome(t, s, "word", tool.OK, "mended")
	save(t, s, "plugin.js", saying(`"newer"`, ""))
	wantOutcome(t, s, "word", tool.OK, "newer")
	if strings.Count(s.Notices(), "the session_end handler did not finish") != 1 {
		t.Errorf("the old version's runaway was not reported once:\n%s", s.Notices())
	}
}

func TestALostFolderOrNameLeavesTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	s := startEditing(t)
	dir := s.Sources["draft"]
	if err := os.Rename(dir, dir+"-moved"); err != nil {
		t.Fatal(err)
	}
	wantOutcome(t, s, "word", tool.OK, "old")
	s.AwaitNotice("last good version keeps running: its dev folder " + dir + " is missing")
	if err := os.Rename(dir+"-moved", dir); err != nil {
		t.Fatal(err)
	}
	save(t, s, "scripts/word.js", `export const word = "new"`)
	save(t, s, "manifest.yml", strings.Replace(editedManifest, "draft", "other", 1))
	wantOutcome(t, s, "word", tool.OK, "old")
	s.AwaitNotice("now has the name other")

	for _, comment := range []string{"", "# moves the key down a line\n"} {
		save(t, s, "manifest.yml", comment+editedManifest+"scrpts: {}")
		wantOutcome(t, s, "word", tool.OK, "new")
	}
	if strings.Count(s.Notices(), "scrpts") != 1 {
		t.Errorf("the misspelt key was not reported once:\n%s", s.Notices())
	}
}

func TestNoCallOvertakesAReload(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Adjust: func(o *engine.Options) { o.Attended = true }, Dev: []Files{{
		"manifest.yml": "name: draft\nversion: 1\nplugin: plugin.js", "plugin.js": saying(`"old"`, ""),
	}}})
	save(t, s, "plugin.js", saying(`"new"`, ""))
	save(t, s, "manifest.yml", "name: draft\nversion: 1\nplugin: plugin.js\npermissions: {model: true}")
	reloaded := make(chan struct{})
	go func() {
		defer close(reloaded)
		s.Probe().Bundles.ReloadChanged(t.Context())
	}()
	question := Await(s, func(event.Question) bool { return true }) // it holds the reload open

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	s.Probe().Bundles.ReloadChanged(cancelled) // one who has given up does not wait

	ended := make(chan event.TurnEnd)
	go func() { ended <- s.Turn("go", modeltest.Call("word", `{}`)) }()
	Await(s, func(event.TurnStart) bool { return true })
	if err := s.Answer(question.ID, event.Answer{Selected: []int{1}}); err != nil {
		t.Error(err)
	}
	<-ended
	<-reloaded
	if got := results(s); got != "new" || strings.Count(s.Notices(), "reloaded") != 1 {
		t.Errorf("result %q after:\n%s", got, s.Notices())
	}
}

func TestReloadAsksAgainForWhatWasRefused(t *testing.T) {
	t.Parallel()
	choices := make(chan int, 2)
	choices <- 1
	choices <- 0
	peek := Plugin("draft", "", `chi.tool({name: "peek", description: "", run: ({path}, ctx) => ctx.fs.read(path)})`)
	s := Start(t, Setup{
		Project: Files{"a.txt": "text"}, Dev: []Files{peek},
		Answer: func(event.Question) event.Answer { return event.Answer{Selected: []int{<-choices}} },
	})
	save(t, s, "manifest.yml", peek["manifest.yml"]+"permissions: {read: ['{project}/**']}")
	wantOutcome(t, s, "peek", tool.Failed, "PermissionError")
	s.AwaitNotice("chi bundle install --dev " + s.Sources["draft"] + " --scope system")
	s.Command("/reload")
	wantOutcome(t, s, "peek", tool.OK, "text")
}
