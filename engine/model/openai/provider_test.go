package openai

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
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

const testKey = "sk-test-0123456789"

// A trial is a provider with a record of its progress.
type trial struct {
	*Provider
	text, thinking string
	retries        []model.Retry
	warnings       []string
}

func open(tb testing.TB, url string, adjust ...func(*remote.Target)) *trial {
	tb.Helper()
	target := remote.Target{
		HostName: "local",
		Host:     config.Host{URL: url, KeyEnv: "LOCAL_KEY"},
		Model:    "m",
		Env:      config.Environ{"LOCAL_KEY=" + testKey + "\r\n"},
		Backoff:  time.Millisecond,
	}
	for _, change := range adjust {
		change(&target)
	}
	provider, err := New(target)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(provider.Client().CloseIdleConnections)
	return &trial{Provider: provider}
}

func listen(tb testing.TB, handler http.Handler) string {
	tb.Helper()
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server.URL
}

func (tr *trial) note(progress model.Progress) {
	tr.text, tr.thinking = tr.text+progress.Text, tr.thinking+progress.Thinking
	if progress.Retry != nil {
		tr.text, tr.thinking, tr.retries = "", "", append(tr.retries, *progress.Retry)
	}
	if progress.Warning != "" {
		tr.warnings = append(tr.warnings, progress.Warning)
	}
}

func (tr *trial) ask(t *testing.T, request model.Request) model.Reply {
	t.Helper()
	reply, err := tr.Generate(t.Context(), request, tr.note)
	if err != nil {
		t.Fatal(hint.Text(err))
	}
	return reply
}

func (tr *trial) fail(t *testing.T, want ...string) error {
	t.Helper()
	reply, err := tr.Generate(t.Context(), hello(), tr.note)
	if err == nil || reply.Message.Text != "" {
		t.Fatalf("got %+v, %v; want only an error", reply, err)
	}
	wantIn(t, hint.Text(err), want...)
	return err
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func hello() model.Request {
	return model.Request{
		System:   "Be brief.",
		Messages: []model.Message{{Role: model.User, Text: "hello"}},
		Tools:    []model.ToolSpec{{Name: "read", Description: "Reads.", Parameters: []byte(`{"type":"object"}`)}, {Name: "list"}},
	}
}

// after continues a conversation with an answer and a result for each of its calls.
func after(request model.Request, answer model.Message) model.Request {
	request.Messages = append(request.Messages, answer)
	for _, call := range answer.Calls {
		request.Messages = append(request.Messages, model.Message{Role: model.Tool, CallID: call.ID, Text: "result"})
	}
	return request
}

func deltaOf(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func finishOf(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func TestConversation(t *testing.T) {
	t.Parallel()
	server := modeltest.Start(t,
		modeltest.Say("Let me look.").Think("Hm.").Call("read", `{"path": "<é>"}`).Call("list", ""),
		modeltest.Call("read", `{}`),
		modeltest.Say("Done."))
	tr, request := open(t, server.URL), hello()
	first := tr.ask(t, request).Message
	if first.Text != "Let me look." || tr.text != first.Text || first.Thinking != "Hm." || tr.thinking != "Hm." ||
		first.Role != model.Assistant || first.Model != "local:m" || string(first.Calls[0].Args) != `{"path":"<é>"}` {
		t.Errorf("first answer = %+v, streamed as %q and %q", first, tr.thinking, tr.text)
	}
	request = after(request, first)
	tr.ask(t, after(request, tr.ask(t, request).Message))

	sent := server.Requests()
	if got := sent[0]; got.Model != "m" || got.System() != "Be brief." || got.Header.Get("Authorization") != "Bearer "+testKey ||
		fmt.Sprint(got.ToolNames()) != "[read list]" {
		t.Errorf("first request = %s with %v", got.Body, got.Header)
	}
	for i, next := range sent[1:] {
		if !next.Extends(sent[i]) {
			t.Errorf("%s\ndoes not begin with\n%s", next.Body, sent[i].Body)
		}
		if next.RemoteAddr != sent[0].RemoteAddr {
			t.Errorf("request %d came on a new connection", i+2)
		}
	}
}

func TestConcurrentRequestsWarnOnce(t *testing.T) {
	t.Parallel()
	server := modeltest.StartFunc(t, func(request modeltest.Request) modeltest.Reply {
		if request.ReasoningEffort != "" {
			return modeltest.Error(400, "Unsupported parameter: 'reasoning_effort'")
		}
		return modeltest.Say(request.Last().Content)
	})
	tr, warnings := open(t, server.URL), make(chan string, 8)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			request := model.Request{Thinking: "low", Messages: []model.Message{{Role: model.User, Text: fmt.Sprint(i)}}}
			reply, err := tr.Generate(t.Context(), request, func(progress model.Progress) {
				if progress.Warning != "" {
					warnings <- progress.Warning
				}
			})
			if err != nil || reply.Message.Text != fmt.Sprint(i) {
				t.Errorf("request %d: %+v, %v", i, reply, err)
			}
		})
	}
	group.Wait()
	if len(warnings) != 1 {
		t.Errorf("%d warnings, want 1", len(warnings))
	}
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	silent := modeltest.Hang()
	for name, test := range map[string]struct {
		reply modeltest.Reply
		when  func(model.Progress) bool
		text  string
	}{
		"before any answer": {silent, nil, ""},
		"in the answer":     {modeltest.Say("half").Call("read", "{}").Hang(), func(p model.Progress) bool { return p.Text != "" }, "half"},
		"in a retry's wait": {
			modeltest.Events(deltaOf(`"content":"void"`)),
			func(p model.Progress) bool { return p.Retry != nil }, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if test.when == nil {
				go func() { <-silent.Reached(); cancel() }()
			}
			tr := open(t, modeltest.Start(t, test.reply).URL, func(target *remote.Target) { target.Backoff = 45 * time.Second })
			reply, err := tr.Generate(ctx, hello(), func(progress model.Progress) {
				if test.when(progress) {
					cancel()
				}
			})
			if !errors.Is(err, context.Canceled) || reply.Message.Text != test.text || reply.Message.Calls != nil {
				t.Errorf("got %+v, %v; want %q and cancellation", reply, err, test.text)
			}
		})
	}
}

func TestOnlySilenceTimesOut(t *testing.T) {
	t.Parallel()
	const idle = 300
	impatient := func(target *remote.Target) { target.Host.IdleTimeout = idle }
	for name, reply := range map[string]modeltest.Reply{"before the answer": modeltest.Hang(), "in the answer": modeltest.Say("so").Hang()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_ = open(t, modeltest.Start(t, reply).URL, impatient).fail(t, "sent nothing for 300ms", "hosts.local.idle_timeout_ms")
		})
	}
	for _, ping := range []string{": ping", "event: ping\ndata: {}", `data: {"type": "keepalive"}`} {
		t.Run(ping, func(t *testing.T) {
			t.Parallel()
			url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				for r.Context().Err() == nil {
					fmt.Fprint(w, ping+"\n\n")
					w.(http.Flusher).Flush()
					time.Sleep(idle * time.Millisecond / 30)
				}
			}))
			_ = open(t, url, impatient).fail(t, "sent nothing for 300ms")
		})
	}
	t.Run("not a slow answer", func(t *testing.T) {
		t.Parallel()
		url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for range 40 {
				fmt.Fprintf(w, "data: %s\n\n", deltaOf(`"reasoning":"."`))
				w.(http.Flusher).Flush()
				time.Sleep(idle * time.Millisecond / 30)
			}
			fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", deltaOf(`"content":"late"`))
		}))
		if got := open(t, url, impatient).ask(t, hello()).Message.Text; got != "late" {
			t.Errorf("text = %q", got)
		}
	})
	t.Run("not a finished answer left open", func(t *testing.T) {
		t.Parallel()
		server := modeltest.Start(t, modeltest.Events(deltaOf(`"content":"all"`), finishOf("stop")).Hang())
		if got := open(t, server.URL, impatient).ask(t, hello()).Message.Text; got != "all" {
			t.Errorf("text = %q", got)
		}
	})
}
