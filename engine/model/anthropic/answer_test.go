package anthropic

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/model/remote"
)

const messageStop = `{"type":"message_stop"}`

func blockOf(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, index, fields)
}

func deltaOf(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s}}`, index, fields)
}

func stopOf(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}`
}

func errorOf(kind, message string) string {
	return `{"type":"error","error":{"type":"` + kind + `","message":"` + message + `"}}`
}

func TestBlocksGoBackInOrder(t *testing.T) {
	t.Parallel()
	reply, _ := start(t, "m", modeltest.Events(
		blockOf(0, `"type":"thinking","thinking":""`), deltaOf(0, `"signature":"s1"`),
		blockOf(1, `"type":"text","text":"é"`), deltaOf(1, `"text":"a"`),
		blockOf(2, `"type":"redacted_thinking","data":"opaque"`),
		blockOf(3, `"type":"tool_use","id":"t","name":"read","input":{}`), deltaOf(3, `"partial_json":"{\"n\": "`), deltaOf(3, `"partial_json":"1}"`),
		blockOf(4, `"type":"thinking","thinking":"unsigned"`),
		blockOf(5, `"type":"new_kind","data":{}`), `{"type":"new_event"}`,
		blockOf(6, `"type":"text","text":"b"`),
		blockOf(7, `"type":"thinking","thinking":" last","signature":"s2"`),
		stopOf("tool_use"), messageStop)).step()
	if reply.Message.Text != "éab" || reply.Message.Thinking != "unsigned last" {
		t.Errorf("message = %+v", reply.Message)
	}
	const want = `"content":[{"type":"thinking","thinking":"","signature":"s1"},{"type":"text","text":"éa"},{"type":"redacted_thinking","data":"opaque"},` +
		`{"type":"tool_use","id":"t","name":"read","input":{"n":1}},{"type":"text","text":"b"}]`
	body := new(dialect).encode(remote.Target{HostName: "h", Model: "m"}, model.Request{Messages: []model.Message{reply.Message}}).body
	if !strings.Contains(string(body), want) {
		t.Errorf("sent back as %s", body)
	}
}

func TestEndings(t *testing.T) {
	t.Parallel()
	hi := blockOf(0, `"type":"text","text":"hi"`)
	whole := func(reason string) modeltest.Reply {
		return modeltest.Raw(`{"type":"message","content":[{"type":"text","text":"hi"},{"type":"tool_use","id":"t","name":"read","input":{"a":1}}],"stop_reason":"` + reason + `"}`)
	}
	for name, test := range map[string]struct {
		reply modeltest.Reply
		want  string
	}{
		"only a reason":      {modeltest.Events(hi, stopOf("end_turn")), ""},
		"only message_stop":  {modeltest.Events(hi, messageStop), ""},
		"an unknown reason":  {modeltest.Say("hi").Call("read", "").Finish("new"), "run {};"},
		"cut in a call":      {modeltest.Say("hi").Call("read", `{"a":1}`).Call("read", `{"a`).Finish("length"), `run {"a":1};malformed;truncated;`},
		"cut before it":      {modeltest.Say("hi").Call("read", "").Finish("length"), "malformed;truncated;"},
		"a full window":      {modeltest.Say("hi").Finish(windowFull), "truncated;"},
		"a refusal":          {modeltest.Say("hi").Call("read", "{}").Finish("refusal"), "warning;"},
		"no stream":          {whole("tool_use"), `run {"a":1};`},
		"no stream, and cut": {whole("max_tokens"), "malformed;truncated;"},
	} {
		tr := start(t, "m", test.reply)
		reply, _ := tr.step()
		var got strings.Builder
		for _, call := range reply.Message.Calls {
			if call.Malformed != "" {
				got.WriteString("malformed;")
			} else {
				fmt.Fprintf(&got, "run %s;", call.Args)
			}
		}
		if reply.Ending.IsCut() {
			got.WriteString("truncated;")
		}
		if got.WriteString(strings.Repeat("warning;", len(tr.warnings))); reply.Message.Text != "hi" || got.String() != test.want {
			t.Errorf("%s: got %q and %q, want %q", name, reply.Message.Text, got.String(), test.want)
		}
	}
}

func TestWhatMayPassIsRetried(t *testing.T) {
	t.Parallel()
	void, overloaded := blockOf(0, `"type":"text","text":"void"`), errorOf("overloaded_error", "Overloaded")
	tr := start(t, "m", modeltest.Events(void, overloaded), modeltest.Status(529, overloaded), modeltest.Events(void), modeltest.Say("ok"))
	if reply, _ := tr.step(); reply.Message.Text != "ok" || tr.retries != 3 {
		t.Errorf("got %q after %d retries", reply.Message.Text, tr.retries)
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	const overflow = "does not fit"
	for _, test := range []struct {
		reply modeltest.Reply
		want  string
	}{
		{modeltest.Status(400, errorOf("invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")), overflow},
		{modeltest.Status(400, errorOf("invalid_request_error", "input length and `max_tokens` exceed context limit: 7 + 2 > 8")), overflow},
		{modeltest.Status(413, errorOf("request_too_large", "Request exceeds the maximum size")), overflow},
		{modeltest.Events(stopOf(windowFull), messageStop), overflow},
		{modeltest.Status(401, errorOf("authentication_error", "invalid x-api-key secret")), "[redacted]\nhint: check that KEY"},
		{modeltest.Status(404, errorOf("not_found_error", "model: m")), `has a model named "m"`},
		{modeltest.Events(errorOf("invalid_request_error", "no")), "reported an error: no"},
		{modeltest.Events(`{"choices":[]}`, "[DONE]"), "not a model's answer"},
		{modeltest.Raw(strings.Repeat(blockOf(0, `"type":"tool_use"`), remote.MaxCalls+1)), "tool calls"},
	} {
		_, err := start(t, "m", test.reply).generate()
		if err == nil || !strings.Contains(hint.Text(err), test.want) || errors.Is(err, model.ErrOverflow) != (test.want == overflow) {
			t.Errorf("error = %v, want %q", err, test.want)
		}
	}
}

func TestCacheReadsAndWritesAreInTheCost(t *testing.T) {
	t.Parallel()
	stream := modeltest.Events(
		`{"type":"message_start","message":{"usage":{"input_tokens":1e6,"cache_read_input_tokens":2e6,"cache_creation_input_tokens":4e6,"output_tokens":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null,"output_tokens":3e6}}`)
	for want, price := range map[float64]*config.Price{
		2 + 0.4 + 10 + 30: {Input: 2, Output: 10},
		2 + 2 + 16 + 30:   {Input: 2, Output: 10, CachedInput: new(1.0), CacheWrite: new(4.0)},
	} {
		reply, _ := open(t, "m", config.ModelInfo{Price: price}, modeltest.Start(t, stream)).step()
		if got := reply.Usage; got.Prompt != 7e6 || got.Cached != 2e6 || got.CacheWritten != 4e6 || got.Completion != 3e6 || math.Abs(*got.Cost-want) > 1e-9 {
			t.Errorf("usage = %+v at %v, want %v", got, *got.Cost, want)
		}
	}
}

// FuzzAnswer checks that whatever is received can be stored and sent back.
func FuzzAnswer(f *testing.F) {
	f.Add(blockOf(0, `"type":"thinking","signature":"s"`) + deltaOf(1, `"text":"a"`) + blockOf(2, `"type":"tool_use","input":{"a":1}`) + stopOf("max_tokens"))
	f.Fuzz(func(t *testing.T, stream string) {
		got := &answer{progress: func(model.Progress) {}}
		_ = got.gather(strings.NewReader(stream), func() {})
		message := got.message("")
		message.Role, message.Model = model.Assistant, ":"
		body := new(dialect).encode(remote.Target{}, model.Request{Messages: []model.Message{message}}).body
		if _, err := json.Marshal(message); err != nil || !json.Valid(body) {
			t.Errorf("stored with %v, and sent as %s", err, body)
		}
	})
}
