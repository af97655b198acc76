package connect

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/capacity"
	"chi/engine/model/modeltest"
)

const ollamaPS = `{"models":[{"name":"other:8b","context_length":999},{"name":"m:latest","context_length":4096}]}`

// learned returns the window after one request.
func learned(t *testing.T, opened model.Model) int {
	t.Helper()
	if _, err := opened.Generate(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "x"}}}, func(model.Progress) {}); err != nil {
		t.Fatal(err)
	}
	opened.Close()
	return opened.Window.Tokens()
}

func TestTheServerStatesTheWindow(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ kind, api, path, body string }{
		{config.OllamaHost, config.OpenAI, "/api/ps", ollamaPS},
		{config.LlamaCppHost, config.OpenAI, "/props", `{"default_generation_settings":{"n_ctx":4096}}`},
		{config.LMStudioHost, config.OpenAI, "/api/v1/models", `{"models":[{"key":"m","max_context_length":262144,"loaded_instances":[{"id":"m","config":{"context_length":4096}}]}]}`},
		{config.VLLMHost, config.Responses, "/v1/models", `{"data":[{"id":"a","max_model_len":1},{"id":"m","max_model_len":4096}]}`},
		{"anthropic", config.Anthropic, "/v1/models/m", `{"id":"m-20260101","max_input_tokens":4096}`},
	} {
		for _, kind := range []string{test.kind, ""} {
			server := always(t, modeltest.Say("ok"))
			server.Serve(test.path, test.body)
			host := config.Host{Kind: kind, API: test.api, URL: server.URL}
			options := Options{Config: config.Config{Hosts: map[string]config.Host{"h": host}}, Windows: capacity.Store(t.TempDir() + "/new")}
			first, _ := Open("h:m", options)
			before, after := first.Window.Tokens(), learned(t, first)
			second, _ := Open("h:m", options)
			if before != 0 || after != 4096 || second.Window.Tokens() != 4096 {
				t.Errorf("%s as %q: %d, then %d, and %d in the next session", test.kind, kind, before, after, second.Window.Tokens())
			}
		}
	}
}

func TestASilentServerIsNotAskedAtEachStart(t *testing.T) {
	t.Parallel()
	server, store := always(t, modeltest.Say("ok")), t.TempDir()
	options := withHost(server.URL)
	options.Windows = capacity.Store(store)
	start := func() int {
		opened, _ := Open("local:m", options)
		return learned(t, opened)
	}
	start()
	server.Serve("/api/ps", ollamaPS)
	soon := start()
	records, _ := filepath.Glob(store + "/*.json")
	for _, record := range records {
		_ = os.Chtimes(record, time.Time{}, time.Now().Add(-2*time.Hour))
	}
	if later := start(); soon != 0 || later != 4096 {
		t.Errorf("the window is %d at once, and %d two hours later", soon, later)
	}
}

func TestTheSmallerOfConfigAndServerHolds(t *testing.T) {
	t.Parallel()
	server := always(t, modeltest.Say("ok"))
	server.Serve("/api/ps", ollamaPS)
	for configured, want := range map[int]int{3000: 3000, 32768: 4096} {
		host := config.Host{Kind: config.OllamaHost, URL: server.URL, Models: map[string]config.ModelInfo{"m": {Context: configured}}}
		opened, _ := Open("h:m", Options{Config: config.Config{Hosts: map[string]config.Host{"h": host}}})
		if got := learned(t, opened); got != want {
			t.Errorf("with %d configured, the window is %d", configured, got)
		}
	}
}

func TestAServerThatNeverStatesItsWindowHoldsNothingUp(t *testing.T) {
	t.Parallel()
	methods := make(chan string, 8)
	answer := modeltest.Handler(func(modeltest.Request) modeltest.Reply { return modeltest.Say("ok") })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if methods <- r.Method; r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		answer.ServeHTTP(w, r)
	}))
	defer server.Close()
	opened, _ := Open("local:m", withHost(server.URL+"/v1"))
	if got := learned(t, opened); got != 0 || <-methods != http.MethodPost {
		t.Errorf("the window is %d, or was asked for first", got)
	}
}

func TestASilentCut(t *testing.T) {
	t.Parallel()
	for _, tells := range []bool{true, false} {
		c := chat(t, config.OllamaHost)
		c.System = strings.Repeat("Be brief and kind. ", 300)
		var lost bool
		c.use(modeltest.StartFunc(t, modeltest.Ollama(4096, func(r modeltest.Request) modeltest.Reply {
			lost = r.Messages[1].Content != "the task"
			return modeltest.Call("read", "{}")
		})), "m")
		if tells {
			c.server.Serve("/api/ps", ollamaPS)
		}
		c.say("the task")
		reply, err := c.generate()
		for ; err == nil && !lost; reply, err = c.generate() {
			result := model.Message{Role: model.Tool, CallID: reply.Message.Calls[0].ID, Text: strings.Repeat("some line of text\n", 150)}
			c.Messages = append(c.Messages, reply.Message, result)
		}
		window := c.opened.Window.Tokens()
		if !errors.Is(err, model.ErrOverflow) || len(c.retries) != 1 || window > 4096 || window < 3000 || tells && window != 4096 {
			t.Errorf("if the server tells (%v): window %d, error %v", tells, window, err)
		}
	}
}

func TestWhatIsNoCut(t *testing.T) {
	t.Parallel()
	prose := strings.Repeat("some words of prose ", 400)
	for name, test := range map[string]struct {
		thought, added string
		counts         [2]int
	}{
		"padding, which takes few tokens":   {"", strings.Repeat(" ", 40_000) + strings.Repeat("=", 40_000), [2]int{2500, 3200}},
		"reasoning that the server dropped": {prose, "next", [2]int{4500, 2600}},
		"a count that never moves":          {"", prose, [2]int{2500, 2500}},
		"a count of what was not cached":    {"", prose, [2]int{2500, 1100}},
		"a count of something else":         {"", prose, [2]int{12, 7}},
	} {
		c := chat(t, "")
		c.System = prose
		c.use(modeltest.Start(t, modeltest.Say("ok").Usage(test.counts[0], 1), modeltest.Say("ok").Usage(test.counts[1], 1)), "m")
		c.say("go")
		c.Messages = append(c.Messages, model.Message{Role: model.Assistant, Text: "So.", Thinking: test.thought})
		c.step()
		c.say(test.added)
		if _, err := c.generate(); err != nil || c.opened.Window.Tokens() != 0 {
			t.Errorf("%s: window %d, error %v", name, c.opened.Window.Tokens(), err)
		}
	}
}

func TestAWindowTooSmallForThePrompt(t *testing.T) {
	t.Parallel()
	cutting := modeltest.StartFunc(t, modeltest.Ollama(4096, func(modeltest.Request) modeltest.Reply { return modeltest.Say("nonsense") }))
	cutting.Serve("/api/ps", ollamaPS)
	refusing := always(t, modeltest.Error(400, "the request exceeds the available context size, try increasing it"))
	refusing.Serve("/props", `{"default_generation_settings":{"n_ctx":4096}}`)
	for setting, server := range map[string]*modeltest.Server{"Ollama with OLLAMA_CONTEXT_LENGTH=": cutting, "llama.cpp with --ctx-size": refusing} {
		c := chat(t, "")
		c.System = strings.Repeat("Be brief and kind. ", 1000)
		c.use(server, "m")
		c.say("go")
		if _, err := c.generate(); err == nil || errors.Is(err, model.ErrOverflow) || !strings.Contains(err.Error(), "4096 tokens, which is too small") || !strings.Contains(hint.Of(err), setting) {
			t.Errorf("want %q in %v", setting, err)
		}
	}
}
