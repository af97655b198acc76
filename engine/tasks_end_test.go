package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/event"
	"chi/engine/hook"
	"chi/engine/model/modeltest"
	"chi/engine/task"
	"chi/engine/tool"
)

func oneShot(o *engine.Options) { o.OneShot = true }

func TestTheSettleGuardLetsTheModelWait(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Adjust: func(o *engine.Options) { oneShot(o); o.Attended = true }, Bundles: []Files{Plugin("b", "", `
		chi.on("after_generation", (event, ctx) => event.text === "early" && ctx.ask({question: "hold"}))`)}, Config: unhurried})
	// One task ends while the model answers, and the other is still outstanding then.
	during(t, s, event.Answer{Freeform: "go"}, func() { finishTask(t, s, "a") },
		modeltest.Call("async_run", gated(t, s, "a", "")).Call("async_run", `{"name": "b", "command": "sleep 600"}`),
		modeltest.Say("early"), modeltest.Say("still early"), modeltest.Call("async_kill", `{"task_id": "b"}`), modeltest.Say("whole"))
	wantMessages(t, s, "a says bye", 1)
	wantParts(t, wantMessages(t, s, "about to end", 1)[0], `"b": running`)
	if s.Close(); Last[event.TurnEnd](s).Answer != "whole" || s.Notices() != "" {
		t.Errorf("it ended as %+v, with %q", Last[event.TurnEnd](s), s.Notices())
	}
}

func TestTheSettleGuardRemindsThreeTimesInARun(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Adjust: oneShot})
	s.Call("async_run", `{"command": "sleep 600"}`)
	s.Turn("a second turn of the same run")
	wantMessages(t, s, "about to end", 3)
}

func TestADelegateIsRemindedOfItsTasksAndThenLosesThem(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	no := modeltest.Say("not waiting")
	s.Turn("go", modeltest.Call("delegate", `{"task": "serve"}`), modeltest.Call("async_run", `{"name": "server", "command": "sleep 600"}`), no, no, no, no)
	wantCall(t, Last[event.ToolEnd](s), tool.OK, "not waiting")
	wantParts(t, s.Notices(), "which were killed: server (")
	requests := s.Server.Requests()
	if reminders := strings.Count(string(requests[len(requests)-2].Body), "about to end"); reminders != 3 {
		t.Errorf("it was reminded %d times", reminders)
	}
	wantStored(t, filepath.Join(s.Services.Dirs.Sessions(), s.Services.Conversation.Children()[0].ID), "kill shutdown")
}

// wantStored kills the only task of a session that has ended, unless that did, and looks at how it ended.
func wantStored(t *testing.T, dir, part string) {
	t.Helper()
	tasks, problems := task.List(dir, time.Now())
	if len(tasks) != 1 || problems != nil {
		t.Fatal(tasks, problems)
	}
	ended, err := task.Kill(t.Context(), tasks[0], time.Now())
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, task.Line(ended), part)
}

func TestOnlyLeavingToResumeAnotherSessionSparesTasks(t *testing.T) {
	t.Parallel()
	for reason, want := range map[string]string{"quit": "kill shutdown", "new": "kill shutdown", "fork": "kill shutdown", "resume": "kill user"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Setup{})
			s.Call("async_run", `{"command": "sleep 600"}`)
			s.Leave(hook.Reason(reason))
			wantStored(t, s.Services.Dir, want)
		})
	}
}

func TestATaskKilledAtShutdownIsNewsButWakesNobody(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	s.Call("async_run", `{"command": "sleep 600"}`)
	s.Close()
	s = s.Resume(s.ID())
	s.Drain(t.Context())
	s.Turn("back")
	wantTurns(t, s, 1)
	wantMessages(t, s, `kill_kind="shutdown"`, 1)
}

func TestBundlesHearOfEachEndOnce(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: unhurried, Bundles: []Files{Plugin("b", "", `
		for (const name of ["session_start", "session_end"]) chi.on(name, (_, ctx) => ctx.notify(name));
		chi.on("task_finished", async ({task}, ctx) => {
			await new Promise((resolve) => setTimeout(resolve, 150)); // longer than last words may take
			ctx.notify(task.name + " " + (task.killKind ?? task.exitCode));
		})`)}})
	s.Turn("go", modeltest.Call("async_run", gated(t, s, "meanwhile", "")).Call("async_run", `{"name": "server", "command": "sleep 600"}`))
	s.Leave("resume")
	if err := os.WriteFile(filepath.Join(s.Services.Project.Cwd, "meanwhile"), []byte("\n"), 0); err != nil {
		t.Fatal(err)
	}

	s = s.Resume(s.ID())
	s.AwaitNotice("meanwhile 7")
	s.Close()
	wantParts(t, s.Notices(), "b: session_start\nb: meanwhile 7\n", "b: server shutdown\nb: session_end")
	s = s.Resume(s.ID())
	if s.Close(); s.Notices() != "b: session_start\nb: session_end" {
		t.Errorf("the notices are %q", s.Notices())
	}
}

func TestAHandlersQuestionDoesNotHoldUpTheEnd(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Adjust: func(o *engine.Options) { o.Attended = true }, Config: unhurried, Bundles: []Files{Plugin("b", "", `
		chi.on("task_finished", (_, ctx) => ctx.ask({question: "again?"}))`)}})
	s.Call("async_run", `{"command": "true"}`)
	Await(s, func(event.Question) bool { return true })
	s.Close()
	Last[event.QuestionEnd](s)
}
