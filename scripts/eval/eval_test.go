package main

import (
	"io"
	"strings"
	"testing"
)

func TestEachCheckFailsAtFirstAndPassesWithTheSolution(t *testing.T) {
	t.Parallel()
	tasks, err := loadTasks(nil)
	if err != nil || len(tasks) < 10 {
		t.Fatalf("%d tasks: %v", len(tasks), err)
	}
	s := newScratch(t.TempDir()+"/s", "/nowhere/chi")
	for _, task := range tasks {
		// A check that runs chi cannot pass without it, which verify must notice. Every evaluation verifies it with chi.
		if err := s.verify(t.Context(), task); (err != nil) != strings.Contains(task.scripts["check"], "chi bundle") {
			t.Errorf("%s: %v", task.name, err)
		}
	}
}

func TestPiIsStoppedAtTheStepLimit(t *testing.T) {
	t.Parallel()
	pi, err := piAgent("sh", target{}, 2)
	if err != nil {
		t.Fatal(err)
	}
	const step = `{"type":"turn_end","message":{"content":[{"type":"toolCall"}],"stopReason":"toolUse","usage":{"input":5,"cacheRead":10,"output":1}}}`
	s, endless := newScratch(t.TempDir()+"/s", "/nowhere/chi"), task{prompt: step, files: map[string]string{"work/a": ""}}
	pi.args = []string{"-c", `while echo "$0"; do :; done`}
	got, err := pi.try(t.Context(), s, endless, io.Discard)
	if want := (attempt{steps: 2, prompt: 30, completion: 2, failure: "stopped at the limit of 2 steps"}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}

	pi.args = []string{"-c", "echo no server >&2; exit 1"}
	if _, err := pi.try(t.Context(), s, endless, io.Discard); err == nil || !strings.Contains(err.Error(), "no server") {
		t.Errorf("an agent that never reached the model gave %v", err)
	}
}
