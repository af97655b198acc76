package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/bundle/bundletest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/tool"
)

func TestWhatWasReadFollowsTheConversation(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{Project: Files{"a": "a\n", "b": "b\n", "c": "c\n", "d": "d\n"}})
	s := home.Open()
	write := func(name string) event.ToolEnd { return s.Call("write", `{"content": "new", "path": "`+name+`"}`) }
	s.Turn("read", modeltest.Call("read", `{"path":"a"}`).Call("read", `{"path":"b"}`).Call("read", `{"path":"c"}`).Call("write", `{"path":"a","content":"blind"}`))
	wantCall(t, Last[event.ToolEnd](s), tool.Failed, "has not read it")

	s.Close()
	s = home.Resume(s.ID())
	wantCall(t, write("a"), tool.OK)
	fork, err := s.Services.Relatives.Fork("", "", s.Services.Conversation.Messages())
	bundletest.Must(t, err)
	s = home.Resume(fork)
	wantCall(t, write("b"), tool.OK)

	s.Turn("read d", modeltest.Call("read", `{"path":"d"}`))
	rewindTo(t, s, "read d")
	wantCall(t, write("d"), tool.Failed, "has not read it")

	home.Script(modeltest.Say("the gist"))
	s.Command("/compact")
	wantCall(t, write("c"), tool.Failed, "has not read it")
}

func TestASaveDuringTheApprovalIsKept(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "notes")
	bundletest.Must(t, os.WriteFile(path, []byte("old\n"), 0o600))
	s := Start(t, Setup{
		Config: "guardrails: {rules: [{id: careful, tool: write, verdict: ask, reason: it writes}]}\n",
		Answer: func(event.Question) event.Answer {
			_ = os.WriteFile(path, []byte("the user's\n"), 0o600)
			return event.Answer{Selected: []int{0}}
		},
	})
	wantCall(t, s.Call("read", `{"path": "`+path+`"}`), tool.OK)
	wantCall(t, s.Call("write", `{"content": "new", "path": "`+path+`"}`), tool.Failed, "has changed since you read it")
}

func TestAWriteNeverPutsARedactionInThePlaceOfASecret(t *testing.T) {
	t.Parallel()
	const secret = "made-up-9f8e7d6c5b4a3210"
	s := Start(t, Setup{Project: Files{"a": secret + "\n"}, Env: []string{"MY_API_KEY=" + secret}})
	if result := s.Call("read", `{"path": "a"}`).Result; strings.Contains(result, secret) {
		t.Fatal(result)
	}
	wantCall(t, s.Call("write", `{"path": "a", "content": "***\nmore\n"}`), tool.Failed, "hidden when you read it")
}
