package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/store"
	"chi/engine/task"
	"chi/engine/tool"
)

// gated returns the arguments of async_run for a task that exits 7 when finishTask lets it.
func gated(t *testing.T, s *Session, name, more string) string {
	t.Helper()
	if err := syscall.Mkfifo(filepath.Join(s.Services.Project.Cwd, name), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`{"name": %[1]q, "command": "read <%[1]s; echo %[1]s says bye; exit 7"%s}`, name, more)
}

func finishTask(t *testing.T, s *Session, name string) event.Task {
	t.Helper()
	if err := os.WriteFile(filepath.Join(s.Services.Project.Cwd, name), []byte("\n"), 0); err != nil {
		t.Fatal(err)
	}
	return awaitTaskEnd(s, name)
}

func awaitTaskEnd(s *Session, name string) event.Task {
	return Await(s, func(e event.Task) bool { return e.Name == name && !e.Ended.IsZero() })
}

// serveUntilEnd runs the session's loop for the rest of the test.
func serveUntilEnd(t *testing.T, s *Session) {
	t.Helper()
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
}

// userMessages returns those in the conversation that contain part.
func userMessages(s *Session, part string) (found []string) {
	for _, message := range s.Services.Conversation.Messages() {
		if message.Role == model.User && strings.Contains(message.Text, part) {
			found = append(found, message.Text)
		}
	}
	return found
}

func wantMessages(t *testing.T, s *Session, part string, count int) []string {
	t.Helper()
	found := userMessages(s, part)
	if len(found) != count {
		t.Fatalf("want %d messages with %q, got %q", count, part, found)
	}
	return found
}

func wantTurns(t *testing.T, s *Session, count int) {
	t.Helper()
	if turns := All[event.TurnStart](s); len(turns) != count {
		t.Errorf("want %d turns, got %+v", count, turns)
	}
}

func TestABusySessionHearsOfATaskAtItsNextStep(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Adjust: func(o *engine.Options) { o.Attended = true }, Config: "guardrails: {rules: [{id: hold, tool: read, verdict: ask, reason: held}]}", Project: Files{"a": "a"}})
	during(t, s, event.Answer{Selected: []int{0}}, func() { finishTask(t, s, "build") },
		modeltest.Call("async_run", gated(t, s, "build", "")), modeltest.Call("read", `{"path": "a"}`).Call("async_status", `{}`))
	messages := latestRequest(s).Messages
	wantParts(t, messages[len(messages)-2].Content, `"exit_code":7`) // no news comes between two results
	wantParts(t, messages[len(messages)-1].Content, `name="build" status="failed" exit_code="7"`, "async_logs", "build says bye")
	s.Drain(t.Context())
	wantTurns(t, s, 1)
}

func TestAnIdleSessionIsWokenByATask(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	serveUntilEnd(t, s)
	s.Call("async_run", gated(t, s, "build", ""))
	s.Script(modeltest.Say("woken"))
	wantParts(t, finishTask(t, s, "build").Summary, "✗ build (failed, ", "s) · exit 7")
	Await(s, func(end event.TurnEnd) bool { return end.Answer == "woken" })
	if start := Last[event.TurnStart](s); start.Origin != event.FromTask {
		t.Errorf("the turn began as %+v", start)
	}
	s.Turn("and now?")
	wantMessages(t, s, "<task-notification", 1)
}

func TestWhichTasksWakeASession(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		more        string
		turns, told int
	}{
		"several as one": {"", 3, 1},
		"wake false":     {`, "wake": false`, 2, 1},
		"notify false":   {`, "notify": false`, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Setup{})
			s.Turn("go", modeltest.Call("async_run", gated(t, s, "a", c.more)).Call("async_run", gated(t, s, "b", c.more)))
			finishTask(t, s, "a")
			finishTask(t, s, "b")
			s.Drain(t.Context())
			s.Turn("and now?")
			wantTurns(t, s, c.turns)
			for _, message := range wantMessages(t, s, "<task-notification", c.told) {
				wantParts(t, message, "a says bye", "b says bye")
			}
		})
	}
}

func TestAResultThatAToolReturnedIsNoNews(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	wantCall(t, s.Call("async_run", `{"command": "exit 3", "mode": "sync"}`), tool.OK, `"exit_code":3`)
	s.Turn("go", modeltest.Call("async_run", `{"name": "a", "command": "true"}`).Call("async_wait", `{"task_ids": ["a"]}`).
		Call("async_run", `{"name": "b", "command": "sleep 600"}`).Call("async_kill", `{"task_id": "b"}`))
	s.Close()
	s = s.Resume(s.ID())
	s.Drain(t.Context())
	s.Turn("and now?")
	wantMessages(t, s, "<task-notification", 0)
}

func TestAfterTenWakesNewsWaitsForTheUser(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	serveUntilEnd(t, s)
	endOne := func(name string) {
		spec := task.Spec{Name: name, Command: "true", Env: s.Services.Processes.Env(), Notify: true, Wake: true}
		if _, err := s.Services.Tasks.Start(t.Context(), spec); err != nil {
			t.Fatal(err)
		}
		awaitTaskEnd(s, name)
	}
	wakeWith := func(name string) {
		s.Script(modeltest.Say(name))
		endOne(name)
		Await(s, func(end event.TurnEnd) bool { return end.Answer == name })
	}
	for i := range 10 {
		wakeWith(fmt.Sprint("task ", i))
	}
	endOne("eleventh")
	// The loop looks for news before it takes the second of these, and a bundle's word renews nothing.
	for _, id := range []string{"first", "second"} {
		if err := s.Send(store.Input{ID: id, Text: id, Origin: event.FromPlugin, Bundle: "b"}); err != nil {
			t.Fatal(err)
		}
		Await(s, func(end event.InputEnd) bool { return end.InputID == id })
		endOne("after " + id)
	}
	wantTurns(t, s, 12)
	wantMessages(t, s, `name="eleventh"`, 1)

	s.Turn("a word from the user")
	wantMessages(t, s, `name="after second"`, 1)
	wakeWith("renewed")
}

func TestLiveTasksAreRestatedAfterACompaction(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	s.Call("async_run", `{"name": "over", "command": "true", "mode": "sync"}`)
	s.Call("async_run", `{"name": "server", "command": "sleep 600"}`)
	s.Turn(strings.Repeat("words ", 1000))
	wantParts(t, s.Command("/compact").Text, "Compacted.")
	summary := wantMessages(t, s, "have not finished", 1)[0]
	if wantParts(t, summary, s.Services.Tasks.Outstanding()[0].ID+` "server": running`); strings.Contains(summary, `"over"`) {
		t.Errorf("a finished task is restated: %s", summary)
	}
}

func TestATaskPassesTheGuardAndTheEnvironmentPolicy(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Config: "env: {pass: [PASSED]}\nguardrails: {rules: [{id: no-touch, tool: shell, command: 'touch forbidden', verdict: deny, reason: not that}]}",
		Env:    []string{"PASSED=yes", "SOME_API_KEY=secret"},
	})
	wantCall(t, s.Call("execute", `{"command": "touch forbidden"}`), tool.Denied, "not that")
	wantCall(t, s.Call("async_run", `{"command": "touch forbidden", "mode": "delayed", "delay_ms": 1}`), tool.Denied, "not that")
	wantCall(t, s.Call("async_run", `{"command": "true", "env": {"PATH": "."}}`), tool.Failed, "PATH")
	if tasks := s.Services.Tasks.List(""); len(tasks) != 0 {
		t.Errorf("these started: %+v", tasks)
	}
	wantCall(t, s.Call("async_run", `{"command": "echo $PASSED,$SOME_API_KEY,$OWN,$CHI_SESSION", "env": {"OWN": "own"}, "mode": "sync"}`), tool.OK, "yes,,own,"+s.ID())
}

func TestTaskCommands(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	s.Call("async_run", `{"name": "server", "command": "sleep 600"}`)
	s.Call("async_run", `{"name": "quick", "command": "true", "mode": "sync"}`)
	for _, step := range [][2]string{
		{"/async-kill", "name a task"},
		{"/async-rerun", "name a task"},
		{"/async-kill nope", "(server)"},
		{"/async-rerun server", "is still running"},
		{"/async-kill quick", "It had ended already: ✓ quick"},
		{"/async-kill server", "Killed server ("},
		{"/async-rerun server", "Started again: server ("},
		{"/async-clear", "dropped: 1. Those that the model has yet to be told of are kept."},
	} {
		end := s.Command(step[0])
		wantParts(t, end.Text+end.Error, step[1])
	}
	s.Turn("what happened?")
	wantMessages(t, s, `kill_kind="user"`, 1)
	wantParts(t, s.Command("/async-clear").Text, "dropped: 1.")
	if totals, cleared := Last[event.TaskTotals](s), All[event.TaskCleared](s); totals != (event.TaskTotals{Running: 1}) || len(cleared) != 2 {
		t.Errorf("totals %+v, cleared %v", totals, cleared)
	}
}
