package openai

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/model/remote"
)

func TestAnyTextArrivesIntact(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for r := range rune(0x2100) {
		text.WriteRune(r)
	}
	server := modeltest.Start(t, modeltest.Say("ok"))
	open(t, server.URL).ask(t, model.Request{Messages: []model.Message{{Role: model.User, Text: text.String() + "😀\xff"}}})
	if sent := server.Requests()[0]; len(sent.Messages) != 1 || sent.Last().Content != text.String()+"😀\uFFFD" {
		t.Errorf("the server read %+v", sent.Messages)
	}
}

func TestDialects(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ hostname, thinking, want string }{
		{"localhost", "", `true},"max_tokens":9,`},
		{"localhost", "off", `"reasoning_effort":"none","max_tokens":9,`},
		{"api.openai.com", "high", `"reasoning_effort":"high","max_completion_tokens":9,`},
		{"openrouter.ai", "low", `"reasoning":{"effort":"low"},"max_tokens":9,`},
	} {
		body := dialectOf(remote.Target{}, test.hostname).encode(remote.Target{}, model.Request{Thinking: test.thinking, MaxTokens: 9})
		if !json.Valid(body) || !strings.Contains(string(body), test.want) {
			t.Errorf("request for %s = %s, want %s in it", test.hostname, body, test.want)
		}
	}
}

func TestRefusedPartsAreLeftOutFromThenOn(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		part, complaint, instead string
		warnings                 int
	}{
		{`"reasoning_effort"`, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.", "", 1},
		{`"reasoning_effort"`, `"m" does not support thinking`, "", 1},
		{`"stream_options"`, "Unrecognized request argument supplied: stream_options", "", 0},
		{`"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", `"max_completion_tokens":9`, 0},
		{`"reasoning_content"`, "property 'reasoning_content' is unsupported", "", 0},
	} {
		t.Run(test.complaint, func(t *testing.T) {
			t.Parallel()
			server := modeltest.StartFunc(t, func(request modeltest.Request) modeltest.Reply {
				if strings.Contains(string(request.Body), test.part) {
					return modeltest.Error(400, test.complaint)
				}
				return modeltest.Say("ok")
			})
			request := after(hello(), model.Message{Role: model.Assistant, Model: "local:m", Text: "Hi.", Replay: []byte(`{"reasoning_content":"hm"}`)})
			request.Thinking, request.MaxTokens = "off", 9
			tr := open(t, server.URL)
			tr.ask(t, request)
			tr.ask(t, request)
			if sent := server.Requests(); len(sent) != 3 || len(tr.warnings) != test.warnings || tr.retries != nil {
				t.Fatalf("%d requests, warnings %q, retries %v", len(sent), tr.warnings, tr.retries)
			}
			wantIn(t, string(server.Requests()[2].Body), test.instead)
		})
	}
}

func TestOneRefusedLevelLeavesTheOthers(t *testing.T) {
	t.Parallel()
	server := modeltest.Start(t, modeltest.Error(400, "Reasoning is mandatory for this endpoint"), modeltest.Say("a"), modeltest.Say("b"))
	tr, request := open(t, server.URL), hello()
	for _, request.Thinking = range []string{"off", "medium"} {
		tr.ask(t, request)
	}
	if got := server.Requests()[2].ReasoningEffort; got != "medium" {
		t.Errorf("effort = %q", got)
	}
}

func TestToolsThatNeedThinkingOff(t *testing.T) {
	t.Parallel()
	server := modeltest.StartFunc(t, func(request modeltest.Request) modeltest.Reply {
		if request.Tools != nil && request.ReasoningEffort != "none" {
			return modeltest.Error(400, "Function tools with reasoning_effort are not supported for m in /v1/chat/completions.")
		}
		return modeltest.Say(request.ReasoningEffort)
	})
	tr := open(t, server.URL)
	tr.ask(t, hello())
	tr.ask(t, hello())
	toolless := tr.ask(t, model.Request{Thinking: "high", Messages: hello().Messages}).Message.Text
	if len(server.Requests()) != 4 || len(tr.warnings) != 1 || toolless != "high" {
		t.Errorf("%d requests, warnings %q, and level %q without tools", len(server.Requests()), tr.warnings, toolless)
	}
}

func TestOnlyForeignCallIDsAreShortened(t *testing.T) {
	t.Parallel()
	id, server := strings.Repeat("x", maxIDBytes+1), modeltest.Start(t, modeltest.Say("a"), modeltest.Say("b"))
	for i, writer := range []string{"local:m", "other:m"} {
		open(t, server.URL).ask(t, after(hello(), model.Message{Role: model.Assistant, Model: writer, Calls: []model.Call{{ID: id, Name: "read"}}}))
		if got := server.Requests()[i].Last().ToolCallID; (len(got) > maxIDBytes) != (writer == "local:m") {
			t.Errorf("the id from %s was sent as %q", writer, got)
		}
	}
}

// longHistory is 100 steps, each with a result of 400 bytes.
func longHistory() model.Request {
	request := hello()
	request.System = strings.Repeat("Be brief and exact.\n", 150)
	for i := range 100 {
		id := fmt.Sprint("call_", i)
		request.Messages = append(request.Messages,
			model.Message{Role: model.Assistant, Model: "local:m", Calls: []model.Call{{ID: id, Name: "read", Args: []byte(`{"path":"engine/a.go"}`)}}},
			model.Message{Role: model.Tool, CallID: id, Text: strings.Repeat("\treturn fmt.Errorf(\"read: %w\", problem)\n", 10)})
	}
	return request
}

func BenchmarkEncode(b *testing.B) {
	request, target := longHistory(), remote.Target{HostName: "local", Model: "m"}
	b.ReportAllocs()
	for b.Loop() {
		b.SetBytes(int64(len(dialectOf(remote.Target{}, "").encode(target, request))))
	}
}

// BenchmarkStep is a whole request over loopback, the server's time included.
func BenchmarkStep(b *testing.B) {
	url := listen(b, modeltest.Handler(func(modeltest.Request) modeltest.Reply { return modeltest.Call("read", `{"path":"a"}`) }))
	tr, whole := open(b, url+"/v1"), longHistory()
	b.ReportAllocs()
	for step := 0; b.Loop(); step++ {
		request := whole
		request.Messages = whole.Messages[:3+2*(step%100)]
		if _, err := tr.Generate(b.Context(), request, tr.note); err != nil {
			b.Fatal(err)
		}
	}
}
