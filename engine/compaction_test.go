package engine_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/store"
)

const tooLong = "prompt is too long"

// A crampedModel reads a file as many times as its prompt has dots, and refuses what does not fit.
type crampedModel struct {
	// stated is the window that chi is told, and real the server's, in tokens.
	stated, real int
	summary      modeltest.Reply
	// inflation is added to the count of each prompt's tokens.
	inflation int

	mu                         sync.Mutex
	reads, summaries, refusals int
}

func (m *crampedModel) answer(request modeltest.Request) modeltest.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	tokens := len(request.Body) / 4
	switch last := request.Last(); {
	case tokens > m.real:
		m.refusals++
		return modeltest.Error(http.StatusBadRequest, tooLong)
	case len(request.Tools) == 0:
		m.summaries++
		return m.summary
	case strings.HasPrefix(last.Content, "read."):
		m.reads = strings.Count(last.Content, ".")
	}
	if m.reads == 0 {
		return modeltest.Say("Done")
	}
	m.reads--
	return modeltest.Call("read", `{"path":"a"}`).Call("read", `{"path":"a"}`).Think("Hm").Usage(tokens+m.inflation, 10)
}

func (m *crampedModel) start(t *testing.T, api string, fileBytes int) (*Session, *modeltest.Server) {
	t.Helper()
	server := modeltest.StartFunc(t, m.answer)
	return Start(t, Setup{Project: Files{"a": strings.Repeat("nine bits\n", fileBytes/10)}, Adjust: speaking(t, api, m.stated, server)}), server
}

func (m *crampedModel) want(t *testing.T, fewestSummaries, mostSummaries, refusals int) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.summaries < fewestSummaries || m.summaries > mostSummaries || m.refusals != refusals {
		t.Errorf("%d summaries and %d refusals, want %d to %d and %d", m.summaries, m.refusals, fewestSummaries, mostSummaries, refusals)
	}
}

func reads(count int) string { return "read" + strings.Repeat(".", count) }

func lastBody(server *modeltest.Server) string {
	requests := server.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestALongTurnStaysInItsWindow(t *testing.T) {
	t.Parallel()
	for _, api := range bothAPIs() {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			m := &crampedModel{stated: 4096, real: 4096, summary: modeltest.Say("the gist")}
			s, server := m.start(t, api, 300)
			wantOK(t, s.Turn(reads(15)))
			wantParts(t, lastBody(server), "the gist", "current-request", reads(15))
			s = reopen(s)
			wantOK(t, s.Turn(reads(15)))
			if compacted := Last[event.Compacted](s); compacted.TokensAfter >= compacted.TokensBefore {
				t.Errorf("no room was made: %+v", compacted)
			}
			m.want(t, 2, 10, 0)

			if results := slices.DeleteFunc(loggedEntries(t, s, s.ID()), func(entry store.Entry) bool { return entry.Status == "" }); len(results) != 60 {
				t.Errorf("the log holds %d of 60 results", len(results))
			}
		})
	}
}

func TestAnOverflowCompactsAndRetriesOnce(t *testing.T) {
	t.Parallel()
	for _, api := range bothAPIs() {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			m := &crampedModel{real: 6000, summary: modeltest.Say("the gist")}
			s, _ := m.start(t, api, 3000)
			wantOK(t, s.Turn(reads(3)))
			m.want(t, 1, 2, 1)

			refusal := modeltest.Error(http.StatusBadRequest, tooLong)
			s = Start(t, Setup{Adjust: speaking(t, api, 0, nil)})
			s.Turn("one")
			wantParts(t, s.Turn("two", refusal, modeltest.Say("the gist"), refusal).Error, "does not fit", "hint: ")
			if count := len(s.Server.Requests()); count != 4 {
				t.Errorf("there were %d requests", count)
			}
		})
	}
}

func TestCompactionDoesNotThrash(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]*crampedModel{
		"a summary as long as can be": {summary: modeltest.Say(strings.Repeat("x", 20_000))},
		"a server that counts more":   {summary: modeltest.Say("the gist"), inflation: 2500},
		"a summary that fails":        {summary: modeltest.Error(http.StatusBadRequest, "not today"), inflation: 2500},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m.stated, m.real = 3000, 1<<20
			s, _ := m.start(t, config.OpenAI, 100)
			wantOK(t, s.Turn(reads(30)))
			m.want(t, 1, 12, 0)
			if failed := strings.Contains(s.Notices(), "compacting it failed: "); failed != (len(All[event.Compacted](s)) == 0) {
				t.Errorf("notices: %s", s.Notices())
			}
		})
	}
}

func TestAPromptIsNeverCutUnread(t *testing.T) {
	t.Parallel()
	m := &crampedModel{stated: 8000, real: 8000, summary: modeltest.Say("the gist")}
	s, server := m.start(t, config.Anthropic, 2000)
	s.Turn(reads(2))
	long := strings.Repeat("word ", 4000)
	wantOK(t, s.Turn(long))
	wantParts(t, lastBody(server), long, "the gist")

	wantParts(t, s.Turn(strings.Repeat(long, 10)).Error, "does not fit")
	m.want(t, 1, 1, 1)
	wantOK(t, s.Turn("a short one"))
}

func TestAResultLargerThanTheWindow(t *testing.T) {
	t.Parallel()
	m := &crampedModel{stated: 4096, real: 4096, summary: modeltest.Say("the gist")}
	s, _ := m.start(t, config.Anthropic, 15_000)
	wantOK(t, s.Turn(reads(2)))
	m.want(t, 2, 2, 0)
}

func TestTheCompactCommand(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	wantParts(t, s.Command("/compact").Text, "nothing to compact")
	s.Turn("a long story", modeltest.Call("async_run", `{"command":"sleep 600","name":"the-server"}`))

	s.Script(modeltest.Error(http.StatusBadRequest, "not today"))
	if end := s.Command("/compact"); !strings.Contains(end.Error, "not today") || end.Text != "" || len(s.Services.Conversation.Messages()) != 4 {
		t.Errorf("a failure gave %+v, and left %d messages", end, len(s.Services.Conversation.Messages()))
	}
	s.Script(modeltest.Say("the gist"))
	s.Command("/compact the port number")
	wantParts(t, latestRequest(s).Last().Content, "a long story", "the port number")
	wantParts(t, s.Command("/compact").Text, "nothing to compact")

	s.Turn("go on")
	wantParts(t, latestRequest(s).Messages[1].Content, "the gist", "the-server")
}
