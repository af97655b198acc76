package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"
)

func chat(t *testing.T, kind string) *talk {
	t.Helper()
	return &talk{T: t, api: config.OpenAI, kind: kind, Request: model.Request{System: "Be brief.", Tools: []model.ToolSpec{{Name: "read"}}}}
}

func TestOneConversationThroughAllThreeAPIs(t *testing.T) {
	t.Parallel()
	server := modeltest.StartFunc(t, func(r modeltest.Request) modeltest.Reply {
		return modeltest.Say("Looking.").Think("thought of "+r.API).Call("read", `{"path":"a"}`).Call("read", `{"path":"b"}`)
	})
	c := chat(t, "")
	c.Thinking = "high"
	c.say("go", picture("a"))
	// Each API follows each other one, in the middle of a tool loop.
	route := []string{config.OpenAI, config.Responses, config.Anthropic, config.OpenAI, config.Anthropic, config.Responses, config.OpenAI}
	for step, api := range route {
		c.api = api
		c.reload()
		c.use(server, "m-"+api)
		sent, calls := c.step(), 0
		for _, message := range sent.Messages {
			if calls += len(message.ToolCalls); message.Thinking != "" && message.Thinking != "thought of "+api {
				t.Errorf("%s got %q", api, message.Thinking)
			}
		}
		if again := slices.Index(route, api) < step; sent.API != api || calls != 2*step || len(sent.Images()) != step+1 || bytes.Contains(sent.Body, []byte("thought of")) != again {
			t.Fatalf("step %d: %s", step, sent.Body)
		}
		c.Messages[len(c.Messages)-1].Images = []model.Image{picture(fmt.Sprint(step))}
	}
}

func TestEndings(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		c.say("go")
		for finish, want := range map[string]model.Ending{"": model.Whole, "length": model.OutputLimit, "content_filter": model.Filtered} {
			c.use(always(c.T, modeltest.Say("so").Finish(finish)), "m")
			if reply, err := c.generate(); err != nil || reply.Ending != want || reply.Message.Text != "so" {
				c.Errorf("%q gave %+v, %v", finish, reply, err)
			}
		}
		if c.api != config.Anthropic {
			c.use(modeltest.Start(c.T, modeltest.Say("half").Finish("network_error"), modeltest.Say("whole")), "m")
			if reply, err := c.generate(); err != nil || reply.Message.Text != "whole" || len(c.retries) != 1 {
				c.Errorf("after a fault: %+v, %v", reply, err)
			}
		}
	})
}

// A built-in host gets the right form at once. Any other teaches it by refusing.
func TestStrictProviders(t *testing.T) {
	t.Parallel()
	for kind, rule := range map[string]modeltest.Rule{
		"kimi": modeltest.Kimi, config.MistralHost: modeltest.Mistral, config.DeepSeekHost: modeltest.DeepSeek, config.GeminiHost: modeltest.Gemini,
	} {
		for _, c := range []*talk{chat(t, kind), chat(t, "")} {
			c.say("first")
			c.use(always(t, modeltest.Call("read", "{}")), "other")
			c.step()
			c.Messages[2].Images = []model.Image{picture("a")}
			c.say("after Ctrl-C")
			c.say("after a failed turn")
			c.Messages = append(c.Messages, model.Message{Role: model.Assistant, Text: " \n", Model: "h:m"})
			c.say("after an empty answer")
			c.Messages = append(c.Messages, model.Message{Role: model.Assistant, Text: "cut"}, model.Message{Role: model.Assistant, Text: "short"})

			c.use(modeltest.StartFunc(t, rule.Before(func(modeltest.Request) modeltest.Reply { return modeltest.Call("read", "{}") })), "m")
			first := c.step()
			tries := len(c.server.Requests())
			if second := c.step(); !second.Extends(first) || len(c.server.Requests()) != tries+1 || c.kind != "" && tries > 1 || imagesIn(first) != "a" {
				t.Errorf("%s as %q: %d tries, then\n%s\n%s", kind, c.kind, tries, first.Body, second.Body)
			}
			for _, words := range []string{"first", "after Ctrl-C", "after a failed turn", "after an empty answer", "short"} {
				if !bytes.Contains(first.Body, []byte(words)) {
					t.Errorf("%s lost %q", kind, words)
				}
			}
		}
	}
}

func TestClaudeIsCachedThroughARouter(t *testing.T) {
	t.Parallel()
	for id, want := range map[string][]int{"anthropic/claude-opus-5": {0, 3, 5}, "qwen/qwen3-coder": nil} {
		c := chat(t, config.OpenRouterHost)
		c.use(always(t, modeltest.Call("read", "{}")), id)
		c.say("go")
		c.step()
		c.step()
		var marked []int
		for i, message := range c.step().Messages {
			if message.Marked {
				marked = append(marked, i)
			}
		}
		if !slices.Equal(marked, want) {
			t.Errorf("%s: marked %v, want %v", id, marked, want)
		}
	}
}

func TestMistralGetsACacheKeyUnlessItRefusesIt(t *testing.T) {
	t.Parallel()
	hasKey := func(r modeltest.Request) bool { return bytes.Contains(r.Body, []byte(`"prompt_cache_key":"chi-`)) }
	for kind, want := range map[string]int{config.MistralHost: 2, "": 1} {
		c := chat(t, kind)
		c.use(modeltest.StartFunc(t, func(r modeltest.Request) modeltest.Reply {
			if hasKey(r) {
				return modeltest.Error(422, "prompt_cache_key: Extra inputs are not permitted")
			}
			return modeltest.Say("ok")
		}), "m")
		c.say("go")
		if c.step(); len(c.server.Requests()) != want {
			t.Errorf("%q got %d requests, want %d", kind, len(c.server.Requests()), want)
		}
	}
}

func TestGeminiThatCannotStopThinking(t *testing.T) {
	t.Parallel()
	c := chat(t, config.GeminiHost)
	c.Thinking = "off"
	c.use(modeltest.Start(t, modeltest.Error(400, "Budget 0 is invalid. This model only works in thinking mode."), modeltest.Say("ok")), "m")
	c.say("go")
	if sent := c.step(); bytes.Contains(sent.Body, []byte("reasoning_effort")) || len(c.warnings) != 1 {
		t.Errorf("warnings %q, and then %s", c.warnings, sent.Body)
	}
}

func TestOnlyAHostedModelsTokensAreUnpriced(t *testing.T) {
	t.Parallel()
	var sum model.Usage
	for _, kind := range []string{config.OllamaHost, "", config.VLLMHost} {
		c := chat(t, kind)
		c.use(always(t, modeltest.Say("ok").Usage(100, 5)), "m")
		c.say("go")
		reply, err := c.generate()
		if err != nil {
			t.Fatal(err)
		}
		sum = sum.Plus(reply.Usage)
	}
	if priced := sum.Plus(model.Usage{Prompt: 7, Cost: new(1.0)}); sum.UnpricedTokens() != 105 || priced.UnpricedTokens() != 105 {
		t.Errorf("%+v, and with a priced request %+v", sum, priced)
	}
}

func TestThinkingIsFittedToTheModel(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ kind, api, id, level, want string }{
		{"openai", config.Responses, "gpt-5.2", "max", "xhigh"},
		{"openai", config.Responses, "gpt-6-sol", "max", "max"},
		{"openai", config.Responses, "gpt-6-astra", "off", "low"},
		{"openai", config.Responses, "gpt-4o", "high", ""},
		{"anthropic", config.Anthropic, "claude-opus-4-6", "xhigh", "high"},
		{"deepseek", config.OpenAI, "deepseek-v4-pro", "low", "high"},
	} {
		c := chat(t, test.kind)
		c.api, c.Thinking = test.api, test.level
		c.use(always(t, modeltest.Call("read", "{}")), test.id)
		c.say("go")
		c.step()
		if got := c.step().ReasoningEffort; got != test.want || len(c.server.Requests()) != 2 || len(c.warnings) != map[bool]int{false: 1}[got == test.level] {
			t.Errorf("%+v: sent %q, with warnings %q", test, got, c.warnings)
		}
	}
	overEachAPI(t, func(c *talk) {
		c.use(modeltest.StartFunc(c.T, func(r modeltest.Request) modeltest.Reply {
			if r.ReasoningEffort != "high" {
				return modeltest.Error(400, "Unsupported value: effort '"+r.ReasoningEffort+"'")
			}
			return modeltest.Call("read", "{}")
		}), "claude-next")
		c.Thinking = "max"
		c.say("go")
		c.step()
		if c.step(); len(c.server.Requests()) != 4 || !slices.Equal(c.warnings, []string{"h:claude-next has no thinking level max, so it is high"}) {
			c.Errorf("%d requests, with warnings %q", len(c.server.Requests()), c.warnings)
		}
	})
}

func TestCostComesFromTheCatalogue(t *testing.T) {
	t.Parallel()
	c := chat(t, config.OpenAIHost)
	c.api = config.Responses
	c.use(always(t, modeltest.Say("ok").Usage(1000, 100)), "gpt-5.1")
	c.say("go")
	if reply, err := c.generate(); err != nil || math.Abs(*reply.Usage.Cost-0.00225) > 1e-9 || !reply.Usage.Estimated || c.opened.Window.Tokens() != 272_000 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestOverflowInEachServersWords(t *testing.T) {
	t.Parallel()
	for _, refusal := range []modeltest.Reply{
		modeltest.Error(400, "Range of input length should be [1, 30720]"),
		modeltest.Error(400, "Prompt exceeds max length"),
		modeltest.Error(500, "no user query found in messages"),
	} {
		c := chat(t, "")
		c.use(modeltest.Start(t, refusal), "m")
		c.say("go")
		if _, err := c.generate(); !errors.Is(err, model.ErrOverflow) {
			t.Errorf("error = %v", err)
		}
	}
}

func TestAWaitInTheBody(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]time.Duration{
		`[{"error":{"code":429,"message":"Quota.","details":[{"retryDelay": "34s"}]}}]`: 34 * time.Second,
		`{"error":{"message":"Rate limit reached. Please try again in 0m34.5s. More"}}`: 34500 * time.Millisecond,
		`{"error":{"message":"Please try again in 120ms."}}`:                            120 * time.Millisecond,
		`{"error":{"message":"Please retry after 34 seconds."}}`:                        34 * time.Second,
		`{"error":"Wait 1 minute"}`:                                                     time.Minute,
		`{"error":{"message":"Slow down","retry_after":34}}`:                            34 * time.Second,
	} {
		c := chat(t, "")
		c.use(modeltest.Start(t, modeltest.Status(429, body).Header("Retry-After", "")), "m")
		c.say("go")
		ctx, cancel := context.WithCancel(t.Context())
		var got time.Duration
		_, _ = c.opened.Generate(ctx, c.Request, func(progress model.Progress) { got = progress.Retry.Wait; cancel() })
		if got != want {
			t.Errorf("%s: waits %s", body, got)
		}
	}
}

func TestAHostOnEitherOfTwoPorts(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	up, down := always(t, modeltest.Say("ok")).URL, "http://"+listener.Addr().String()+"/v1"
	listener.Close()
	for _, pair := range [][2]string{{up, down}, {down, up}, {down, down}} {
		opened, _ := Open("h:m", Options{Config: config.Config{Hosts: map[string]config.Host{"h": {URL: pair[0], FallbackURL: pair[1]}}}})
		_, err := opened.Generate(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "x"}}}, func(model.Progress) {})
		if opened.Close(); (err == nil) != slices.Contains(pair[:], up) || err != nil && !strings.Contains(hint.Text(err), down+" or "+down) {
			t.Errorf("%q: %v", pair, err)
		}
	}
}
