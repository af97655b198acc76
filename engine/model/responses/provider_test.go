package responses

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/model/remote"
)

// A talk is a conversation, with a record of its progress.
type talk struct {
	*Provider
	model.Request
	text, thinking string
	retries        int
}

func open(t *testing.T, server *modeltest.Server) *talk {
	t.Helper()
	provider, err := New(remote.Target{HostName: "h", Host: config.Host{API: config.Responses, URL: server.URL}, Model: "m", Backoff: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Client().CloseIdleConnections)
	return &talk{Provider: provider, Request: model.Request{
		System: "Be brief.", Tools: []model.ToolSpec{{Name: "read"}}, Messages: []model.Message{{ID: "first", Role: model.User, Text: "go"}},
	}}
}

func (c *talk) try(t *testing.T) (model.Reply, error) {
	t.Helper()
	return c.Generate(t.Context(), c.Request, func(progress model.Progress) {
		if c.text, c.thinking = c.text+progress.Text, c.thinking+progress.Thinking; progress.Retry != nil {
			c.retries++
		}
	})
}

// step adds the answer, and a result for each of its calls.
func (c *talk) step(t *testing.T) model.Reply {
	t.Helper()
	reply, err := c.try(t)
	if err != nil {
		t.Fatal(hint.Text(err))
	}
	c.Messages = append(c.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		c.Messages = append(c.Messages, model.Message{Role: model.Tool, CallID: call.ID})
	}
	return reply
}

func TestConversation(t *testing.T) {
	t.Parallel()
	server := modeltest.Start(t, modeltest.Say("Let me look.").Think("Hm.").Call("read", `{"path":"a"}`).Call("read", `{"path":"b"}`), modeltest.Say("Done."))
	c := open(t, server)
	c.MaxTokens = 1
	first := c.step(t).Message
	if first.Text != "Let me look." || c.text != first.Text || first.Thinking != "Hm." || c.thinking != "Hm." || string(first.Calls[1].Args) != `{"path":"b"}` {
		t.Errorf("answer = %+v, streamed as %q and %q", first, c.thinking, c.text)
	}
	c.step(t)
	sent := server.Requests()
	if !sent[1].Extends(sent[0]) || sent[1].Messages[2].Thinking != "Hm." || !strings.Contains(string(sent[1].Body), `"phase":"commentary"`) ||
		sent[0].CacheKey == "" || sent[1].RemoteAddr != sent[0].RemoteAddr {
		t.Errorf("requests:\n%s\n%s", sent[0].Body, sent[1].Body)
	}
}

func TestRefusedPartsAreLeftOutFromThenOn(t *testing.T) {
	t.Parallel()
	for _, test := range [][2]string{
		{`"summary":"auto"`, "Your organization must be verified to generate reasoning summaries."},
		{`"include"`, "Encrypted content is not supported with this model."},
		{`"prompt_cache_key"`, "Unknown parameter: 'prompt_cache_key'."},
		{`"effort"`, "Unsupported parameter: 'reasoning.effort' is not supported with this model."},
		{`"reasoning":`, "Unknown parameter: 'reasoning'."},
		{`:stale"`, "The encrypted content for item rs_1 could not be verified."},
	} {
		refusals := 0
		server := modeltest.StartFunc(t, func(request modeltest.Request) modeltest.Reply {
			if strings.Contains(string(request.Body), test[0]) {
				refusals++
				return modeltest.Error(400, test[1])
			}
			return modeltest.Say("So.").Call("read", "{}").Think(map[bool]string{true: "stale", false: "fresh"}[len(request.Messages) == 2])
		})
		c := open(t, server)
		c.Thinking = "low"
		for range 3 {
			c.step(t)
		}
		last := server.Requests()[3]
		if thought := last.Messages[4].Thinking; refusals != 1 || (thought == "fresh") == (test[0] == `"include"`) {
			t.Errorf("%s: %d refusals, and then %s", test[1], refusals, last.Body)
		}
	}
}

func TestAnswersThatEndBadly(t *testing.T) {
	t.Parallel()
	failed := func(code, message string) modeltest.Reply {
		return modeltest.Events(fmt.Sprintf(`{"type":"response.failed","response":{"error":{"code":%q,"message":%q}}}`, code, message))
	}
	c := open(t, modeltest.Start(t,
		failed("server_error", "Oops."), modeltest.Events(`{"type":"response.created"}`), modeltest.Events(`{"type":"error","code":"rate_limit_exceeded","message":"Try again in 1ms."}`),
		modeltest.Say("").Think("Only thought.").Finish("length"),
		modeltest.Call("read", `{"pa`).Think("Hm.").Finish("length"),
		failed("invalid_prompt", "Flagged."), failed("context_length_exceeded", "Too long.")))
	if reply := c.step(t); reply.Ending != model.OutputLimit || reply.Message.Replay != nil || c.retries != 3 {
		t.Errorf("after %d retries: %+v", c.retries, reply)
	}
	if reply := c.step(t); reply.Message.Calls[0].Malformed != `{"pa` {
		t.Errorf("got %+v", reply)
	}
	if _, err := c.try(t); err == nil || !strings.Contains(err.Error(), "Flagged.") {
		t.Errorf("error = %v", err)
	}
	if _, err := c.try(t); !errors.Is(err, model.ErrOverflow) {
		t.Errorf("error = %v", err)
	}
}

func TestOtherServersStreams(t *testing.T) {
	t.Parallel()
	const (
		thought = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"a"},{"type":"summary_text","text":"b"}]`
		one     = `{"type":"message","id":"msg_1","content":[{"type":"output_text","text":"One."}]}`
		two     = `{"type":"message","id":"msg_2","content":[{"type":"refusal","refusal":"Two."}]}`
		call    = `{"type":"function_call","id":"fc_1","call_id":"c","name":"read","arguments":"{\"a\":1}"}`
		whole   = `"output":[` + thought + `,"encrypted_content":"E"},` + one + `,` + two + `,{"type":"novel","content":7},` + call + `],` +
			`"usage":{"input_tokens":100,"output_tokens":9,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}`
		completed = `{"type":"response.completed","response":{` + whole + `}}`
	)
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	for name, reply := range map[string]modeltest.Reply{
		"no stream":    modeltest.Raw(`{"object":"response","status":"completed","error":null,` + whole + `}`),
		"only the end": modeltest.Events(completed),
		"no indexes, and the encryption comes last": modeltest.Events(
			`{"type":"response.reasoning_summary_text.delta","item_id":"rs_1","delta":"a"}`, `{"type":"response.reasoning_summary_part.added","item_id":"rs_1"}`,
			done(thought+"}"), `{"type":"response.output_text.delta","delta":"On"}`, done(one), done(two), done(call), completed),
	} {
		c := open(t, modeltest.Start(t, reply))
		got := c.step(t)
		next := string(c.dialect.encode(c.target, c.Request).body)
		if m := got.Message; m.Text != "One.\n\nTwo." || c.text != m.Text || m.Thinking != "a\n\nb" || c.thinking != m.Thinking || len(m.Calls) != 1 ||
			got.Usage != (model.Usage{Prompt: 100, Completion: 9, Cached: 60, CacheWritten: 30}) || !strings.Contains(next, `"encrypted_content":"E"`) || !strings.Contains(next, `"text":"Two."`) {
			t.Errorf("%s: %+v, and then %s", name, got, next)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(`data: {"type":"response.output_text.delta","delta":"a"}` + "\n\n" + `data: {"type":"response.completed","response":{"output":[{"type":"function_call"}]}}` + "\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		got := &answer{progress: func(model.Progress) {}}
		if got.gather(strings.NewReader(stream)) != nil {
			return
		}
		message := got.message()
		message.Role, message.Model = model.Assistant, ":"
		if body := (dialect{}).encode(remote.Target{}, model.Request{Messages: []model.Message{message}}).body; !json.Valid(body) {
			t.Errorf("the next request is %s", body)
		}
	})
}
