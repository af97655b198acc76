package files

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/tool"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type args map[string]any

func (a args) json() json.RawMessage {
	raw, _ := json.Marshal(a)
	return raw
}

// A project is a working folder and the tools that work in it.
type project struct {
	testing.TB
	dir, home string
	tools     map[string]tool.Tool
	writer    Writer
	// messages is the conversation, in which each call is a step of its own.
	messages *[]model.Message
	logging  *sync.Mutex
}

func newProject(tb testing.TB) project {
	tb.Helper()
	return project{TB: tb, dir: tb.TempDir(), home: tb.TempDir(), writer: Writer{tb.TempDir()}}.anotherSession()
}

func (p project) anotherSession() project {
	p.tools, p.messages, p.logging = map[string]tool.Tool{}, new([]model.Message), new(sync.Mutex)
	messages := func() []model.Message {
		p.logging.Lock()
		defer p.logging.Unlock()
		return *p.messages
	}
	for _, tool := range Tools(Options{p.dir, p.home, p.writer, messages}) {
		p.tools[tool.Name] = tool
	}
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) put(name, text string) { p.must(os.WriteFile(p.path(name), []byte(text), 0o644)) }

func (p project) get(name string) string {
	data, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(data)
}

// call runs a tool as the engine does, and returns what the model would read.
func (p project) call(name string, a args) string {
	raw, err := p.tools[name].Schema.Check(a.json())
	text := ""
	if err == nil {
		var result tool.Result
		result, err = p.tools[name].Run(p.Context(), raw)
		text = result.Text
		p.logging.Lock()
		defer p.logging.Unlock()
		*p.messages = append(*p.messages, model.Message{Role: model.Tool, Seen: result.Seen}, model.Message{Role: model.Assistant})
	}
	if err != nil {
		text += "error: " + strings.ReplaceAll(hint.Text(err), p.dir+"/", "")
	}
	return text
}

// calls returns valid arguments for each tool.
func calls(path string) map[string]args {
	return map[string]args{"read": {"path": path}, "write": {"path": path, "content": "a"}, "edit": {"path": path, "old_text": "a", "new_text": "b"}}
}

func TestOpensWhatIsJudged(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.must(os.Symlink(p.home, p.path("link")))
	for path, want := range map[string]string{
		"a/b/c":       p.path("a/b/c"),
		"~/notes":     p.home + "/notes",
		"link/../up":  p.path("up"), // the kernel would go to the home's parent
		p.path("abs"): p.path("abs"),
		"a $x\n*":     p.path("a $x\n*"),
	} {
		for _, name := range []string{"write", "edit", "read"} {
			a := calls(path)[name]
			targets, err := p.tools[name].Targets(t.Context(), a.json())
			if err != nil || !slices.Equal(targets.Paths, []string{want}) || targets.Writes != (name != "read") {
				t.Errorf("%s %q: judged %+v, %v", name, path, targets, err)
			}
			if got := p.call(name, a); strings.HasPrefix(got, "error") {
				t.Errorf("%s %q: %s", name, path, got)
			}
		}
		if data, err := os.ReadFile(want); string(data) != "b" {
			t.Errorf("%q: got %q, %v", path, data, err)
		}
	}
}

func TestOnlyRegularFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.must(unix.Mkfifo(p.path("pipe"), 0o600))
	p.must(os.Symlink("loop", p.path("loop")))
	for path, want := range map[string]string{"pipe": "a named pipe", os.DevNull: "a device", ".": "name a file in it: loop, pipe", "loop": "too many levels"} {
		for name, a := range calls(path) {
			if got := p.call(name, a); !strings.Contains(got, want) {
				t.Errorf("%s %s: got %q", name, path, got)
			}
		}
	}
}

func TestCancelledCallsDoNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", "aside")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, a := range calls("f") {
		if _, err := p.tools[name].Run(ctx, a.json()); err == nil || p.get("f") != "aside" {
			t.Errorf("%s: %v, and the file is %q", name, err, p.get("f"))
		}
	}
}

func TestPreview(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", "one\ntwo\n")
	p.put("binary", "\x00")
	p.put("huge", "a"+strings.Repeat("line\n", maxDiffed/4))
	p.must(unix.Mkfifo(p.path("pipe"), 0o600))
	const changed = "--- f\n+++ f\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
	for _, test := range []struct {
		tool string
		args args
		want string
	}{
		{"edit", args{"path": "f", "old_text": "two", "new_text": "2"}, changed},
		{"write", args{"path": "f", "content": "one\n2\n"}, changed},
		{"write", args{"path": "new\n+x", "content": "a\n"}, "--- /dev/null\n+++ new\\n+x\n@@ -0,0 +1 @@\n+a\n"},
		{"write", args{"path": "f", "content": "one\ntwo\n"}, ""},
		{"edit", args{"path": "f", "old_text": "three", "new_text": "3"}, ""},
		{"write", calls("pipe")["write"], ""},
		{"write", calls("binary")["write"], undiffed("binary", "binary")},
		{"write", calls("huge")["write"], undiffed("huge", "huge")},
		{"edit", calls("huge")["edit"], undiffed("huge", "huge")},
	} {
		if got := p.tools[test.tool].Preview(test.args.json()); got != test.want || p.get("f") != "one\ntwo\n" {
			t.Errorf("%s %v: got %q", test.tool, test.args, got)
		}
	}
}
