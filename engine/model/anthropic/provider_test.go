package anthropic

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/model/remote"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A trial is a conversation, with a record of its progress.
type trial struct {
	*testing.T
	model.Request
	provider *Provider
	server   *modeltest.Server
	retries  int
	warnings []string
}

func open(t *testing.T, id string, info config.ModelInfo, server *modeltest.Server) *trial {
	t.Helper()
	provider, err := New(remote.Target{
		HostName: "h", Model: id, Env: config.Environ{"KEY=secret"}, Backoff: time.Millisecond,
		Host: config.Host{API: config.Anthropic, URL: server.URL, KeyEnv: "KEY", Models: map[string]config.ModelInfo{id: info}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Client().CloseIdleConnections)
	return &trial{T: t, provider: provider, server: server, Request: model.Request{
		System: "Be brief.", Tools: []model.ToolSpec{{Name: "read"}}, Messages: []model.Message{user("hello")},
	}}
}

func start(t *testing.T, id string, replies ...modeltest.Reply) *trial {
	t.Helper()
	return open(t, id, config.ModelInfo{}, modeltest.Start(t, replies...))
}

func user(text string) model.Message { return model.Message{Role: model.User, Text: text} }

func (tr *trial) generate() (model.Reply, error) {
	return tr.provider.Generate(tr.Context(), tr.Request, func(progress model.Progress) {
		if progress.Retry != nil {
			tr.retries++
		} else if progress.Warning != "" {
			tr.warnings = append(tr.warnings, progress.Warning)
		}
	})
}

// step adds the answer to the conversation, with a result for each call.
func (tr *trial) step() (model.Reply, modeltest.Request) {
	tr.Helper()
	reply, err := tr.generate()
	if err != nil {
		tr.Fatal(hint.Text(err))
	}
	tr.Messages = append(tr.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		tr.Messages = append(tr.Messages, model.Message{Role: model.Tool, CallID: call.ID, Text: "result"})
	}
	sent := tr.server.Requests()
	return reply, sent[len(sent)-1]
}

func (tr *trial) want(request modeltest.Request, part string) {
	tr.Helper()
	if !bytes.Contains(request.Body, []byte(part)) {
		tr.Errorf("%s\nis not in\n%s", part, request.Body)
	}
}

func thoughts(request modeltest.Request) (all string) {
	for _, message := range request.Messages {
		all += message.Thinking
	}
	return all
}

func thinkAndCall(thought string) modeltest.Reply { return modeltest.Call("read", "{}").Think(thought) }

func TestCacheMarkers(t *testing.T) {
	t.Parallel()
	tr := start(t, "m", modeltest.Say("a"), modeltest.Call("read", "{}"), modeltest.Say("b"))
	tr.step()
	tr.Messages = append(tr.Messages, user("again"))
	_, second := tr.step()
	_, third := tr.step()
	for _, before := range []string{`"properties":{}}`, `"Be brief."`, `"again"`, `"result"}]`} {
		tr.want(third, before+cacheMarker)
	}
	if !third.Extends(second) || third.Header.Get("X-Api-Key") != "secret" || third.RemoteAddr != second.RemoteAddr {
		t.Errorf("%s\nfollowed\n%s\nwith %v", third.Body, second.Body, third.Header)
	}
}

func TestAnUntidyHistoryIsMadeAcceptable(t *testing.T) {
	t.Parallel()
	tr := start(t, "m", modeltest.Say("ok"))
	tr.System, tr.Messages = " ", []model.Message{
		{Role: model.Assistant, Text: "first"},
		{Role: model.Assistant, Text: "\n", Calls: []model.Call{{ID: "functions.read:0", Name: "a.b"}, {ID: "functions.read.0", Name: "read"}}},
		{Role: model.Tool, CallID: "functions.read:0"},
		user("steer"),
		{Role: model.Tool, CallID: "functions.read.0", IsError: true},
		{Role: model.Assistant, Thinking: "only this"},
		user(""),
		{Role: model.Assistant, Text: "last", Model: "h:m", Replay: []byte(`{"anthropic":1,"parts":[{"type":"text","bytes":9}]}`)},
	}
	_, sent := tr.step()
	var got []string
	for _, message := range sent.Messages {
		got = append(got, message.Role+":"+message.Content)
	}
	want := []string{
		"user:[the start of the conversation]", "assistant:first", "tool:", "tool:[failed without a message]",
		"user:steer", "user:[an empty message]", "assistant:last", "user:[go on]",
	}
	if !slices.Equal(got, want) || bytes.Count(sent.Body, []byte(`"role"`)) != 5 {
		t.Errorf("messages = %q in %s", got, sent.Body)
	}
}

func TestThinkingLevels(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		id, level string
		limit     int
		want      string
	}{
		{"claude-opus-5-5", "", 0, `"max_tokens":64000,"tools"`},
		{"claude-sonnet-4-6", "medium", 0, `{"type":"adaptive","display":"summarized"},"output_config":{"effort":"medium"}`},
		{"claude-opus-5", "off", 9, `"max_tokens":9,"thinking":{"type":"disabled"}`},
		{"claude-haiku-4-5-20251001", "high", 0, `"max_tokens":64000,"thinking":{"type":"enabled","budget_tokens":24000}`},
		{"claude-opus-4-1", "high", 0, `"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":16000}`},
		{"m", "low", 2000, `"max_tokens":2000,"tools"`},
	} {
		tr := start(t, test.id, modeltest.Say("ok"))
		tr.Thinking, tr.MaxTokens = test.level, test.limit
		_, sent := tr.step()
		tr.want(sent, test.want)
	}
}

func TestConfiguredLimits(t *testing.T) {
	t.Parallel()
	for want, info := range map[int]config.ModelInfo{16_000: {}, 2000: {Context: 8000}, 7000: {Context: 8000, MaxTokens: 7000}} {
		if _, sent := open(t, "m", info, modeltest.Start(t, modeltest.Say("ok"))).step(); sent.MaxTokens != want {
			t.Errorf("%+v: max_tokens = %d, want %d", info, sent.MaxTokens, want)
		}
	}
}

func TestRefusalsAreLearntFrom(t *testing.T) {
	t.Parallel()
	const unsupported = `"thinking.type" is not supported for this model.`
	for _, test := range []struct {
		level, complaint string
		refused          []string
		instead          string
		warnings         int
	}{
		{"high", unsupported, []string{"enabled"}, "adaptive", 0},
		{"high", unsupported, []string{"enabled", "adaptive"}, `16000,"tools"`, 1},
		{"off", unsupported, []string{"disabled"}, "between_tools", 0},
		{"off", unsupported, []string{"disabled", "between_tools"}, `"effort":"low"`, 1},
		{"", "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens for m", []string{"16000"}, `"max_tokens":8192`, 0},
		{"", "cache_control: Extra inputs are not permitted", []string{"cache_control"}, `"hello"}`, 0},
	} {
		tr := open(t, "m", config.ModelInfo{}, modeltest.StartFunc(t, func(request modeltest.Request) modeltest.Reply {
			if slices.ContainsFunc(test.refused, func(part string) bool { return strings.Contains(string(request.Body), part) }) {
				return modeltest.Error(400, test.complaint)
			}
			return modeltest.Say("ok")
		}))
		tr.Thinking = test.level
		tr.step()
		_, sent := tr.step()
		tr.want(sent, test.instead)
		if count := len(tr.server.Requests()); count != len(test.refused)+2 || len(tr.warnings) != test.warnings {
			t.Errorf("%v: %d requests, warnings %q", test.refused, count, tr.warnings)
		}
	}
}

func TestALoopBegunWithoutThinkingEndsWithoutABudget(t *testing.T) {
	t.Parallel()
	tr := start(t, "claude-haiku-4-5", modeltest.Call("read", "{}"), modeltest.Say("done"), thinkAndCall("a"), modeltest.Call("read", "{}"), modeltest.Say("done"))
	tr.step()
	tr.Thinking = "low"
	tr.step()
	tr.Messages = append(tr.Messages, user("again"))
	for range 3 {
		tr.step()
	}
	var got []string
	for _, sent := range tr.server.Requests() {
		got = append(got, sent.Thinking)
	}
	if want := []string{"", "", "enabled", "enabled", "enabled"}; !slices.Equal(got, want) {
		t.Errorf("thinking = %q, want %q", got, want)
	}
}

func TestThoughtsGoBackOnlyAfterTheirPrefix(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*trial){
		"compaction": func(tr *trial) { tr.Messages[0] = user("a summary") },
		"system":     func(tr *trial) { tr.System += " And kind." },
		"tools":      func(tr *trial) { tr.Tools = append(tr.Tools, model.ToolSpec{Name: "write"}) },
	} {
		for id, want := range map[string]string{"claude-opus-5-5": "c", "claude-opus-4-6": "abc"} {
			tr := start(t, id, thinkAndCall("a"), thinkAndCall("b"), thinkAndCall("c"), modeltest.Say("done"))
			tr.step()
			tr.step()
			change(tr)
			_, third := tr.step()
			if _, fourth := tr.step(); thoughts(fourth) != want || !fourth.Extends(third) {
				t.Errorf("%s, %s: thoughts = %q, want %q", id, name, thoughts(fourth), want)
			}
		}
	}
}

func TestRefusedThoughtsStayOut(t *testing.T) {
	t.Parallel()
	tr := start(t, "claude-opus-5", thinkAndCall("a"), modeltest.Error(400, "messages.1.content.0: Invalid `signature` in `thinking` block"),
		thinkAndCall("b"), modeltest.Say("done"))
	tr.Thinking = "low"
	tr.step()
	tr.step()
	if _, sent := tr.step(); thoughts(sent) != "b" || sent.Thinking != "adaptive" {
		t.Errorf("request = %s", sent.Body)
	}
}

func BenchmarkEncode(b *testing.B) {
	target := remote.Target{HostName: "h", Model: "claude-opus-5-5"}
	d, request := dialectOf(target, 0), model.Request{Messages: []model.Message{user("go")}}
	for i := range 100 {
		id, parts := fmt.Sprint("toolu_", i), []part{{Type: thinkingBlock, Signature: strings.Repeat("s", 400)}, {Type: callBlock}}
		request.Messages = append(request.Messages,
			model.Message{Role: model.Assistant, Model: target.Name(), Calls: []model.Call{{ID: id, Name: "read"}}, Replay: newReplay(d.encode(target, request).prefix, parts)},
			model.Message{Role: model.Tool, CallID: id, Text: strings.Repeat("\treturn fmt.Errorf(\"read: %w\", problem)\n", 10)})
	}
	for b.Loop() {
		b.SetBytes(int64(len(d.encode(target, request).body)))
	}
}
