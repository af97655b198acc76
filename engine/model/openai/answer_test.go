package openai

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/model/remote"
)

// piece is a chunk with part of a call. An index of -1 and an empty name are left out.
func piece(index int, id, name, args string) string {
	function := map[string]any{"arguments": args}
	call := map[string]any{"id": id, "function": function}
	if index >= 0 {
		call["index"] = index
	}
	if name != "" {
		function["name"] = name
	}
	encoded, _ := json.Marshal(call)
	return deltaOf(`"tool_calls":[` + string(encoded) + `]`)
}

type callsCase struct{ chunks, want []string }

func callsCases() map[string]callsCase {
	const one, two = `{"n":1}`, `{"n":2}`
	both := []string{"a read " + one, "b read " + two}
	return map[string]callsCase{
		"interleaved by index": {[]string{piece(0, "a", "read", `{"n"`), piece(1, "b", "read", `{"n"`), piece(0, "", "", ":1}"), piece(1, "", "", ":2}")}, both},
		"interleaved by id":    {[]string{piece(-1, "a", "read", `{"n"`), piece(-1, "b", "read", `{"n"`), piece(-1, "a", "", ":1}"), piece(-1, "b", "", ":2}")}, both},
		"all at index 0":       {[]string{piece(0, "a", "read", one), piece(0, "b", "read", `{"n"`), piece(0, "", "", ":2}")}, both},
		"no index":             {[]string{piece(-1, "a", "read", ""), piece(-1, "", "", one), piece(-1, "b", "read", two)}, both},
		"no ids": {
			[]string{piece(0, "", "read", one), piece(0, "", "read", ""), piece(0, "", "", two), piece(0, "", "list", "")},
			[]string{"call00001 read " + one, "call00002 read " + two, "call00003 list {}"},
		},
		"one id for all": {
			[]string{piece(0, "a", "read", one), piece(1, "a", "read", one), piece(1, "a", "read", two)},
			[]string{"a read " + one, "call00002 read " + one, "call00003 read " + two},
		},
		"id and name on every piece": {
			[]string{piece(0, "a", "read", `{"n":"}`), piece(0, "a", "read", `{"}`), piece(0, "a", "read", "")},
			[]string{`a read {"n":"}{"}`},
		},
		"a new id on every piece": {[]string{piece(0, "a", "read", `{"n"`), piece(0, "z", "", ":1}")}, both[:1]},
		"the call said twice":     {[]string{piece(0, "a", "read", one), piece(0, "a", "read", one)}, both[:1]},
		"a name in pieces":        {[]string{piece(0, "a", "re", ""), piece(0, "", "ad", ""), piece(0, "", "", one)}, both[:1]},
		"finish reason stop":      {[]string{piece(0, "a", "read", one), finishOf("stop")}, both[:1]},
		"an unknown reason":       {[]string{piece(0, "a", "read", one), finishOf("eos")}, both[:1]},
		"an object":               {[]string{deltaOf(`"tool_calls":[{"id":"a","function":{"name":"read","arguments":{"n": 1}}}]`)}, both[:1]},
		"no arguments":            {[]string{piece(0, "a", "list", ""), piece(1, "b", "list", "null")}, []string{"a list {}", "b list {}"}},
		"cut off": {
			[]string{piece(0, "a", "read", one), piece(1, "b", "write", `{"path":"a","content":"par`), finishOf("length")},
			[]string{both[0], `b write {} {"path":"a","content":"par`},
		},
		"cut off at the name": {[]string{piece(0, "a", "list", ""), finishOf("length")}, []string{"a list {} (cut off before the arguments)"}},
		"not an object":       {[]string{piece(0, "a", "read", `[1]`)}, []string{"a read {} [1]"}},
		"a made-up name":      {[]string{piece(0, "a", "functions.read<|x|>", "{}"), piece(1, "b", "", "{}")}, []string{"a functions.read<|x|> {}", "b  {}"}},
	}
}

func TestCallsAreAssembledAndCanBeSentBack(t *testing.T) {
	t.Parallel()
	for name, test := range callsCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stream := modeltest.Events(append(test.chunks, "[DONE]")...)
			tr, request := open(t, modeltest.Start(t, stream, stream, modeltest.Say("ok")).URL), hello()
			reply := tr.ask(t, request)
			var got []string
			for _, call := range reply.Message.Calls {
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", call.ID, call.Name, call.Args, call.Malformed)))
			}
			if !slices.Equal(got, test.want) || reply.Ending.IsCut() != strings.HasPrefix(name, "cut off") {
				t.Errorf("calls = %q, truncated = %v; want %q", got, reply.Ending.IsCut(), test.want)
			}
			// The same ids come again, and the server refuses a history with a flaw.
			request = after(request, reply.Message)
			tr.ask(t, after(request, tr.ask(t, request).Message))
		})
	}
}

func TestShapesOfAnAnswer(t *testing.T) {
	t.Parallel()
	hi := deltaOf(`"content":"hi"`)
	for name, reply := range map[string]modeltest.Reply{
		"only a finish reason":   modeltest.Events(hi, finishOf("stop")),
		"only DONE":              modeltest.Events(hi, "[DONE]"),
		"left open after DONE":   modeltest.Events(hi, "[DONE]").Hang(),
		"broken after finishing": modeltest.Raw("data: " + hi + "\n\ndata: " + finishOf("stop") + "\n\ndata: {\"usa"),
		"comments and pings":     modeltest.Raw(": PROCESSING\n\nevent: ping\ndata: now\n\ndata: " + hi + "\n\n: x\n\ndata: [DONE]\n\n"),
		"nulls":                  modeltest.Events(`{"error":null,"usage":null,"choices":[{"delta":{"content":"hi","tool_calls":null},"finish_reason":null}]}`, "[DONE]"),
		"content in parts":       modeltest.Events(deltaOf(`"content":[{"type":"text","text":"h"},{"type":"text","text":"i"}]`), "[DONE]"),
		"a refusal":              modeltest.Events(deltaOf(`"refusal":"hi"`), "[DONE]"),
		"repeated at the end":    modeltest.Events(hi, `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := open(t, modeltest.Start(t, reply).URL)
			if got := tr.ask(t, hello()).Message; got.Text != "hi" || tr.text != "hi" || got.Replay != nil {
				t.Errorf("message = %+v, streamed as %q", got, tr.text)
			}
		})
	}
}

func TestServerThatDoesNotStream(t *testing.T) {
	t.Parallel()
	const call = `{"function": {"name": "list", "arguments": ""}}`
	tr := open(t, modeltest.Start(t, modeltest.Raw(`
		{"choices": [{"message": {"content": "hi", "tool_calls": [`+call+`,`+call+`]}}],
		 "usage": {"prompt_tokens": 7, "completion_tokens": 3}}`).Header("Content-Type", "application/json")).URL)
	if got := tr.ask(t, hello()); tr.text != "hi" || len(got.Message.Calls) != 2 || got.Usage.Prompt != 7 {
		t.Errorf("reply = %+v, streamed as %q", got, tr.text)
	}
}

func TestContentFilterIsAWarning(t *testing.T) {
	t.Parallel()
	tr := open(t, modeltest.Start(t, modeltest.Say("so").Finish("content_filter")).URL)
	tr.ask(t, hello())
	wantIn(t, fmt.Sprint(tr.warnings), "content filter")
}

func TestReasoningGoesBackToItsModelAlone(t *testing.T) {
	t.Parallel()
	server := modeltest.Start(t, modeltest.Events(
		deltaOf(`"reasoning_content":"a","reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","index":0,"signature":""}]`),
		deltaOf(`"reasoning_content":"b","reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","index":0}]`),
		deltaOf(`"reasoning_details":[{"type":"reasoning.text","signature":"sig","index":0},{"type":"reasoning.encrypted","data":"x","n":12345678901234567890}]`),
		deltaOf(`"reasoning":null,"tool_calls":[{"id":"a","function":{"name":"list"},"extra_content":{"google":{"thought_signature":"s"}}}]`),
		"[DONE]"), modeltest.Say("same"), modeltest.Say("other"))
	tr := open(t, server.URL)
	message := tr.ask(t, hello()).Message
	if message.Thinking != "ab" || tr.thinking != "ab" {
		t.Errorf("thinking = %q, streamed as %q", message.Thinking, tr.thinking)
	}
	tr.ask(t, after(hello(), message))
	open(t, server.URL, func(target *remote.Target) { target.Model = "other" }).ask(t, after(hello(), message))

	wantIn(t, string(server.Requests()[1].Body), `"reasoning":"ab"`, `"reasoning_content":"ab"`,
		`"reasoning_details":[{"index":0,"signature":"sig","text":"ab","type":"reasoning.text"},{"data":"x","n":12345678901234567890,"type":"reasoning.encrypted"}]`,
		`"arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}`)
	if other := string(server.Requests()[2].Body); strings.Contains(other, "reasoning") || strings.Contains(other, "extra_content") {
		t.Errorf("another model was sent %s", other)
	}
}

func TestUsage(t *testing.T) {
	t.Parallel()
	const counts = `"prompt_tokens":3000000,"completion_tokens":1000000,"prompt_tokens_details":{"cached_tokens":2000000}`
	counted := func(cost *float64, estimated bool) model.Usage {
		return model.Usage{Prompt: 3e6, Completion: 1e6, Cached: 2e6, Cost: cost, Estimated: estimated}
	}
	price := &config.Price{Input: 1, Output: 4}
	for name, test := range map[string]struct {
		report string
		price  *config.Price
		want   model.Usage
	}{
		"no price":        {counts, nil, counted(nil, false)},
		"a price":         {counts, price, counted(new(7.0), true)},
		"a cache price":   {counts, &config.Price{Input: 1, Output: 4, CachedInput: new(0.25)}, counted(new(5.5), true)},
		"a reported cost": {counts + `,"cost":0.5,"cost_details":{"upstream_inference_cost":9}`, price, counted(new(0.5), false)},
		"free":            {counts + `,"cost":0`, price, counted(new(0.0), false)},
		"the user's key":  {counts + `,"cost":0.5,"is_byok":true,"cost_details":{"upstream_inference_cost":9}`, nil, counted(new(9.5), false)},
		"an odd cost":     {counts + `,"cost":{"total":1}`, nil, counted(nil, false)},
		"no counts":       {"", nil, model.Usage{Prompt: hello().EstimateTokens(), Completion: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.Start(t, modeltest.Events(deltaOf(`"content":"12345678"`), finishOf("stop"), `{"choices":[],"usage":{`+test.report+`}}`, "[DONE]"))
			tr := open(t, server.URL, func(target *remote.Target) {
				target.Host.Models = map[string]config.ModelInfo{"m": {Price: test.price}}
			})
			if got := tr.ask(t, hello()).Usage; !reflect.DeepEqual(got, test.want) {
				shown, _ := json.Marshal([]model.Usage{got, test.want})
				t.Errorf("got and want: %s", shown)
			}
		})
	}
}

func TestThinkTagsHoweverTheyAreSplit(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][2]string{
		"<think>musing</think>42":               {"musing", "42"},
		"\n <think>a < b</thin\n</think>\n\n 4": {"a < b</thin\n", " 4"},
		"<think>never closed </thi":             {"never closed </thi", ""},
		"<think></think>a</think>":              {"", "a</think>"},
		"Use <think>x</think>":                  {"", "Use <think>x</think>"},
		"  <thinker>":                           {"", "  <thinker>"},
		" <thi":                                 {"", " <thi"},
	} {
		for size := 1; size <= len(text); size++ {
			var events []string
			for piece := range slices.Chunk([]byte(text), size) {
				events = append(events, deltaOf(fmt.Sprintf(`"content":%q`, piece)))
			}
			tr := open(t, modeltest.Start(t, modeltest.Events(append(events, finishOf("stop"))...)).URL)
			if got := tr.ask(t, hello()).Message; [2]string{got.Thinking, got.Text} != want || [2]string{tr.thinking, tr.text} != want {
				t.Errorf("%q in pieces of %d gave %+v, streamed as %q and %q", text, size, got, tr.thinking, tr.text)
			}
		}
	}
}

func TestThoughtsWithNoOpeningTag(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][2]string{
		"musing\n</think>\n\n42\n":      {"musing\n", "42\n"},
		"</think>\n\n42":                {"", "42"},
		"musing\n</think>":              {"musing\n", ""},
		"It ends at </think>\nas usual": {"", "It ends at </think>\nas usual"},
		"So:\n```\n</think>\n```":       {"", "So:\n```\n</think>\n```"},
		"So:\n<think>\n</think>\nend":   {"", "So:\n<think>\n</think>\nend"},
	} {
		server := modeltest.Start(t, modeltest.Events(deltaOf(fmt.Sprintf(`"content":%q`, text)), finishOf("stop")))
		if got := open(t, server.URL).ask(t, hello()).Message; [2]string{got.Thinking, got.Text} != want {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestEachServersFinishReasons(t *testing.T) {
	t.Parallel()
	for reason, want := range map[string]model.Ending{
		"stop": model.Whole, "eos_token": model.Whole, "MAX_TOKENS": model.OutputLimit, "model_length": model.WindowFull,
		"content_filter: RECITATION": model.Filtered, "SAFETY": model.Filtered, "sensitive": model.Filtered,
		"function_call_filter: MALFORMED_FUNCTION_CALL": model.ServerFault, "repetition": model.ServerFault,
		"insufficient_system_resource": model.ServerFault,
	} {
		server := modeltest.StartFunc(t, func(modeltest.Request) modeltest.Reply {
			return modeltest.Events(deltaOf(`"content":"half"`), finishOf(reason))
		})
		if got := open(t, server.URL).ask(t, hello()).Ending; got != want {
			t.Errorf("%q gave ending %d, want %d", reason, got, want)
		}
	}
}

func TestInlineThoughtsGoBackAsTheyCame(t *testing.T) {
	t.Parallel()
	const call = `"tool_calls":[{"id":"c","function":{"name":"read","arguments":"{}"}}]`
	for content, want := range map[string]string{
		`"<think>hm</think>So."`: `"content":"<think>hm</think>So."`,
		`[{"type":"thinking","thinking":[{"type":"text","text":"hm"}],"signature":"s"},{"type":"text","text":"So."}]`: `"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}],"signature":"s"},{"type":"text","text":"So."}]`,
	} {
		tr := open(t, modeltest.Start(t, modeltest.Events(deltaOf(`"content":`+content+","+call), finishOf("tool_calls"))).URL)
		got := tr.ask(t, hello()).Message
		if got.Thinking != "hm" || got.Text != "So." {
			t.Errorf("%s gave %+v", content, got)
		}
		wantIn(t, string(tr.dialect.encode(tr.target, after(hello(), got))), want)
		wantIn(t, string(tr.dialect.encode(remote.Target{Model: "other"}, after(hello(), got))), `"content":"So."`)
	}
}

func TestEachServersCounts(t *testing.T) {
	t.Parallel()
	for report, want := range map[string]model.Usage{
		`"prompt_cache_hit_tokens":60`: {Prompt: 100, Completion: 5, Cached: 60},
		`"cached_tokens":70`:           {Prompt: 100, Completion: 5, Cached: 70},
		`"total_tokens":400`:           {Prompt: 100, Completion: 300},
	} {
		server := modeltest.Start(t, modeltest.Events(finishOf("stop"), `{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":5,`+report+`}}`))
		if got := open(t, server.URL).ask(t, hello()).Usage; got != want {
			t.Errorf("%s gave %+v", report, got)
		}
	}
}

// FuzzAnswer holds that whatever a server sends, an accepted answer can be stored and sent back.
func FuzzAnswer(f *testing.F) {
	for _, test := range callsCases() {
		f.Add("data: " + strings.Join(test.chunks, "\n\ndata: ") + "\n\ndata: [DONE]\n\n")
	}
	f.Add(`{"choices":[{"message":{"content":"a","reasoning":"b","extra_content":1,"reasoning_details":[{"type":"reasoning.text","text":"c"}]}}],"usage":{"cost":1}}`)
	f.Add(`error: {"error":{"code":400,"message":"x","metadata":{"raw":"y"}}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		got := &answer{progress: func(model.Progress) {}}
		if got.gather(strings.NewReader(stream), func() {}) != nil {
			return
		}
		message := model.Message{Role: model.Assistant, Model: ":", Text: got.text.String(), Replay: got.reasoning.replay(true), Calls: got.calls.finish(false)}
		for _, call := range message.Calls {
			if call.Args[0] != '{' {
				t.Errorf("arguments = %s", call.Args)
			}
		}
		if _, err := json.Marshal(model.Reply{Message: message, Usage: got.usage}); err != nil {
			t.Error(err)
		}
		if body := dialectOf(remote.Target{}, "").encode(remote.Target{}, after(hello(), message)); !json.Valid(body) {
			t.Errorf("the next request is %s", body)
		}
	})
}
