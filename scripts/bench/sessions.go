package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"chi/engine/config"
	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/store"
	"chi/engine/tool"
)

const (
	resumeRuns     = 7
	listedSessions = 1000
)

func resume(b *bench) error {
	short, shortErr := b.resumeTime(10_000)
	long, longErr := b.resumeTime(100_000)
	if err := errors.Join(shortErr, longErr); err != nil {
		return err
	}
	took, err := medians(resumeRuns, short, long)
	if err != nil {
		return err
	}
	return cmp.Or(
		b.show(figure{"resuming 10,000 messages, to the request", "ms", 150}, took[0]),
		b.show(figure{"resuming 100,000 messages", "ms", 1500}, took[1]),
		b.show(figure{"the second over the first", "x", 10}, took[1]/took[0]),
	)
}

// resumeTime stores a session, and samples the time from chi's start until the
// server has a request with all the messages, none compacted, in milliseconds.
func (b *bench) resumeTime(messages int) (sampler, error) {
	id, err := b.storeSession(messages)
	return func() (float64, error) {
		sent := 0
		b.server.play(func(request modeltest.Request) modeltest.Reply {
			sent = len(request.Messages)
			return sayDone(request)
		})
		start := time.Now()
		_, err := b.run("--resume", id, "-p", "go on")
		if err == nil && sent < messages {
			err = fmt.Errorf("only %d messages were sent", sent)
		}
		return millis(b.server.firstArrival().Sub(start)), err
	}, err
}

func (s *server) firstArrival() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.first
}

func listSessions(b *bench) error {
	for range listedSessions {
		if _, err := b.storeSession(40); err != nil {
			return err
		}
	}
	return b.report(figure{"listing 1,000 sessions", "ms", 50}, func() (float64, error) {
		if list, err := b.run("sessions", "list"); strings.Count(list, "\n") != 1+listedSessions {
			return 0, errors.Join(err, errors.New("not all were listed"))
		}
		return median(timedRuns, b.wallTime("sessions", "list"))()
	})
}

// storeSession stores turns of four messages: a prompt, a call, its result of 1 KB and an answer.
func (b *bench) storeSession(messages int) (id string, err error) {
	dirs, err := config.FindDirs([]string{"HOME=" + b.path("home")})
	if err != nil {
		return "", err
	}
	stored, err := conversation.Create(dirs, config.FindProject(b.path("work")), store.Lineage{}, time.Now())
	if err != nil {
		return "", err
	}
	entries := []store.Entry{{Title: "Why does the parser fail?"}}
	usage, result := &model.Usage{Prompt: 1000, Completion: 50}, strings.Repeat("\tif err := parse(\"a line\"); err != nil {\n", 25)
	for turn := range messages / 4 {
		call := model.Call{ID: fmt.Sprint("call_", turn), Name: "read", Args: json.RawMessage(`{"path":"parser/parse.go"}`)}
		entries = append(entries,
			store.Entry{Message: &model.Message{Role: model.User, Text: "Why does the parser fail on this line?"}, Origin: event.FromUser},
			store.Entry{Message: &model.Message{Role: model.Assistant, Model: "bench:instant", Calls: []model.Call{call}}, Usage: usage},
			store.Entry{Message: &model.Message{Role: model.Tool, CallID: call.ID, Text: result}, Status: tool.OK},
			store.Entry{Message: &model.Message{Role: model.Assistant, Model: "bench:instant", Text: strings.Repeat("It wants a quote. ", 12)}, Usage: usage},
			store.Entry{TurnEnd: event.OK})
	}
	for _, entry := range entries {
		entry.Time = time.Now().UTC()
		err = cmp.Or(err, stored.Log.Append(entry))
	}
	return stored.Log.ID, errors.Join(err, stored.Log.Close())
}
