// Package task runs commands in the background, so that they hold up no turn
// and outlive a crash of chi.
//
// Each task has a supervisor: chi, re-executed and detached. It owns the
// command, its delay, limits and watch, and the task's record. It listens on a
// socket in the task's folder, and that is the only way to it: whoever connects
// is told of each change and may ask for a kill, and the socket's end says that
// the supervisor is gone. So nothing polls, a child and an adopted task are
// alike, and no pid is ever trusted.
package task

import (
	"time"

	"chi/engine/task/watch"
)

// A Status is how far a task has come.
type Status string

// The statuses. The last three are final.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed" // by itself, or stopped at a limit or by its watch
	Killed    Status = "killed" // on request, or at shutdown
)

// A KillKind says why chi stopped a task.
type KillKind string

// The reasons to stop a task.
const (
	ByUser         KillKind = "user"
	ByTimeout      KillKind = "timeout"
	ByOutputCap    KillKind = "output_cap"
	ByShutdown     KillKind = "shutdown"
	ByWatchFailure KillKind = "watch_failure"
)

// A FailureKind names a failure that is not the command's own.
type FailureKind string

// The kinds of failure.
const (
	Lost         FailureKind = "lost"
	StartError   FailureKind = "start_error"
	WatchTimeout FailureKind = "watch_timeout"
)

// A WatchResult says what became of a task's watch.
type WatchResult string

// The results of a watch.
const (
	WatchSucceeded WatchResult = "success"
	WatchFailed    WatchResult = "failure"
	WatchUnmet     WatchResult = "unmet" // the task ended, or the watch timed out, first
)

// A Task is a snapshot. Its JSON form is public, so fields are only ever added.
type Task struct {
	Definition
	State
	ElapsedMs  int64  `json:"elapsed_ms"`
	OutputFile string `json:"output_file"`
}

// A Definition is what was asked for. It never changes.
type Definition struct {
	ID   string `json:"task_id"`
	Name string `json:"name"`
	// Bundle is the owner, or "" for the model.
	Bundle string `json:"bundle,omitempty"`
	// One of Command, a shell line, and Argv is set.
	Command string   `json:"command,omitempty"`
	Argv    []string `json:"argv,omitempty"`
	Cwd     string   `json:"cwd"`
	// OwnEnv is true if the environment, which is never stored, was not the session's.
	OwnEnv    bool        `json:"own_env,omitempty"`
	DelayMs   int64       `json:"delay_ms,omitempty"`
	TimeoutMs int64       `json:"task_timeout_ms,omitempty"`
	Notify    bool        `json:"notify"`
	Wake      bool        `json:"wake"`
	Watch     *watch.Spec `json:"watch,omitempty"`
	Created   time.Time   `json:"created"`
}

// An Outcome is the part of a State that the model is given.
type Outcome struct {
	Status      Status      `json:"status"`
	ExitCode    *int        `json:"exit_code,omitempty"`
	Signal      string      `json:"signal,omitempty"`
	KillKind    KillKind    `json:"kill_kind,omitempty"`
	FailureKind FailureKind `json:"failure_kind,omitempty"`
	// Error says why the command could not start, or its output not be saved.
	Error       string      `json:"error,omitempty"`
	WatchResult WatchResult `json:"watch_result,omitempty"`
	// WatchMatch is the condition that decided the watch.
	WatchMatch string `json:"watch_match,omitempty"`
}

// A State is what has become of a task.
type State struct {
	Outcome
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	OutputBytes int64     `json:"output_bytes"`
	// LastLine is the latest line of output that is not blank, cleaned and cut short.
	LastLine string `json:"last_line"`
}

// Finished reports whether the status is final.
func (o Outcome) Finished() bool { return o.Status != Pending && o.Status != Running }

// Ready reports whether a wait for the task is over: it has finished, or its watch has succeeded.
func (o Outcome) Ready() bool { return o.Finished() || o.WatchResult == WatchSucceeded }

// elapsed is 0 until a task starts, and freezes at its end.
func elapsed(started, ended, now time.Time) time.Duration {
	if started.IsZero() {
		return 0
	}
	if !ended.IsZero() {
		now = ended
	}
	return max(now.Sub(started), 0)
}
