package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/store"
)

// busyTurn is a turn with parallel calls, long results, a delegate and a compaction.
func busyTurn() []modeltest.Reply {
	return []modeltest.Reply{
		modeltest.Say("Writing.").Think("First a file.").Call("write", `{"path":"a.txt","content":"one\n"}`),
		modeltest.Say("Three calls.").Call("read", `{"path":"a.txt"}`).Call("execute", `{"command":"seq 6000"}`).Call("read", `{"path":"gone"}`),
		modeltest.Say("Delegating.").Call("delegate", `{"task":"help"}`),
		modeltest.Say("Helped."),
		modeltest.Say("Editing.").Call("edit", `{"path":"a.txt","old_text":"one","new_text":"two"}`).Usage(90_000, 10),
		modeltest.Say("Checking.").Call("execute", `{"command":"cat a.txt"}`),
		modeltest.Say("Finished."),
	}
}

// eventsOfBusyTurn is about how many events come before the turn's end.
const eventsOfBusyTurn = 50

// TestCrash kills chi at random moments. $CRASH_KILLS says how often, and $CRASH_SEED chooses the moments.
func TestCrash(t *testing.T) {
	t.Parallel()
	kills, _ := strconv.Atoi(cmp.Or(os.Getenv("CRASH_KILLS"), "20"))
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("CRASH_SEED"), "1"), 10, 64)
	if kills < 1 || err != nil {
		t.Fatal("CRASH_KILLS and CRASH_SEED must be positive numbers")
	}
	lastShown := map[string]int{}
	for kill := range kills {
		t.Run(strconv.Itoa(kill), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, uint64(kill)))
			u := newUser(t)
			var step atomic.Int32
			server := u.serveBothAPIs(func(request modeltest.Request) modeltest.Reply {
				if len(request.Tools) == 0 || strings.HasPrefix(request.Last().Content, "resumed") {
					return modeltest.Say("Noted.")
				}
				return busyTurn()[step.Add(1)-1]
			})
			var shown []event.Event
			for killed := false; !killed; { // it may have finished first
				step.Store(0)
				delay := time.Duration(random.Int64N(int64(time.Microsecond) << random.IntN(13))) // up to 4 ms, and mostly far less
				shown, killed = u.killAfter(1+random.IntN(eventsOfBusyTurn), delay, "--json", "-p", "work", "--model", bothAPIs()[kill%2])
			}
			lastShown[shown[len(shown)-1].Type()]++
			u.wantRecovery(server, shown)
		})
	}
	t.Logf("seed %d; the last event before each kill: %v", seed, lastShown)
}

// killAfter sends chi SIGKILL once it has printed that many events, and delay has passed. It returns all that it printed.
func (u user) killAfter(events int, delay time.Duration, args ...string) (shown []event.Event, killed bool) {
	cmd := u.command("chi", args...)
	stdout, err := cmd.StdoutPipe()
	u.check(err)
	u.check(cmd.Start())
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		e, err := event.Unmarshal(line)
		u.check(err)
		if shown = append(shown, e); len(shown) == events {
			time.Sleep(delay)
			_ = cmd.Process.Kill() // it may have exited
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		u.check(err)
	}
	return shown, !cmd.ProcessState.Exited()
}

// wantRecovery resumes the session on each API, whose server fails the test on an invalid request.
func (u user) wantRecovery(server *modeltest.Server, shown []event.Event) {
	id := shown[0].(event.SessionStart).SessionID
	for _, name := range bothAPIs() {
		u.wantIn(u.run("chi", "--resume", id, "--model", name, "-p", "resumed on "+name), "Noted.")
	}
	history, err := store.Read(u.path(sessionsDir), id)
	u.check(err)
	if len(history.Warnings) > 0 {
		u.Errorf("the log is damaged: %q", history.Warnings)
	}
	var logged []string
	u.check(history.Each(func(entry store.Entry, _ bool) { logged = append(logged, doneIn(entry)) }))
	for _, e := range shown {
		if done := doneBy(e); done != "" {
			index := slices.Index(logged, done)
			if index < 0 {
				u.Fatalf("shown, and not in the log after what came before: %.200s", done)
			}
			logged = logged[index+1:]
		}
	}
	requests := server.Requests()
	index := slices.IndexFunc(requests, func(r modeltest.Request) bool { return r.Last().Content == "resumed on "+bothAPIs()[1] })
	for _, message := range history.Conversation().Messages {
		if !slices.ContainsFunc(requests[index].Messages, func(sent modeltest.Message) bool { return strings.Contains(sent.Content, message.Text) }) {
			u.Errorf("in the log, and not sent: %.200s", message.Text)
		}
	}
}

// doneBy describes what an event shows as done, as doneIn does for an entry.
func doneBy(e event.Event) string {
	switch e := e.(type) {
	case event.TurnStart:
		return "user " + e.Prompt
	case event.Message:
		return fmt.Sprint("assistant ", e.Calls, e.Text)
	case event.ToolEnd:
		return fmt.Sprint("tool ", e.ID, e.Status, e.Result)
	case event.Compacted:
		return "compaction"
	case event.TurnEnd:
		return "end " + string(e.Status)
	}
	return ""
}

func doneIn(entry store.Entry) string {
	switch message := entry.Message; {
	case message == nil:
		return "end " + string(entry.TurnEnd)
	case entry.Compaction != nil:
		return "compaction"
	case message.Role == model.Assistant:
		return fmt.Sprint("assistant ", len(message.Calls), message.Text)
	case message.Role == model.Tool:
		return fmt.Sprint("tool ", message.CallID, entry.Status, message.Text)
	}
	return "user " + entry.Message.Text
}
