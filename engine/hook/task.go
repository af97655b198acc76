package hook

import "chi/engine/task"

// A Task is a background task as scripts see it. What does not apply is null.
type Task struct {
	Bundle      *string           `json:"bundle"`
	ElapsedMs   int64             `json:"elapsedMs"`
	Error       *string           `json:"error"`
	ExitCode    *int              `json:"exitCode"`
	FailureKind *task.FailureKind `json:"failureKind"`
	ID          string            `json:"id"`
	KillKind    *task.KillKind    `json:"killKind"`
	Name        string            `json:"name"`
	Signal      *string           `json:"signal"`
	Status      task.Status       `json:"status"`
	WatchResult *task.WatchResult `json:"watchResult"`
}

// TaskOf returns t as scripts see it.
func TaskOf(t task.Task) Task {
	return Task{
		ID: t.ID, Name: t.Name, Status: t.Status, ExitCode: t.ExitCode, ElapsedMs: t.ElapsedMs,
		Bundle: orNull(t.Bundle), Signal: orNull(t.Signal), KillKind: orNull(t.KillKind),
		FailureKind: orNull(t.FailureKind), WatchResult: orNull(t.WatchResult), Error: orNull(t.Error),
	}
}

func orNull[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}
