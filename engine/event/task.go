package event

import "time"

// Task is a background task as it stands now, and replaces the last one with
// that ID. It is sent when the status changes, when a watch succeeds, and a few
// times a second while the latest line of output changes.
type Task struct {
	ID   string `json:"task_id"`
	Name string `json:"name"`
	// Bundle is the owner, or "" for the model.
	Bundle string `json:"bundle"`
	// Status is pending, running, completed, failed or killed.
	Status      string `json:"status"`
	ExitCode    *int   `json:"exit_code,omitempty"`
	Signal      string `json:"signal,omitempty"`
	KillKind    string `json:"kill_kind,omitempty"`
	FailureKind string `json:"failure_kind,omitempty"`
	// Started and Ended let a front end keep the elapsed time going by itself.
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	LastLine string    `json:"last_line"`
	// Summary is a line for the user. Only the events for a watch's success and
	// for the task's end have one.
	Summary string `json:"summary,omitempty"`
}

// TaskTotals counts a session's tasks, whenever a count changes.
type TaskTotals struct {
	Pending int `json:"pending"`
	Running int `json:"running"`
	Done    int `json:"done"`
}

// Type implements Event.
func (Task) Type() string { return "task" }

// Type implements Event.
func (TaskTotals) Type() string { return "task_totals" }

// Key implements Standing.
func (t Task) Key() (string, bool) { return "task " + t.ID, true }

// Key implements Standing.
func (TaskTotals) Key() (string, bool) { return "task_totals", true }

// TaskCleared says that a finished task was deleted.
type TaskCleared struct {
	ID string `json:"task_id"`
}

// Type implements Event.
func (TaskCleared) Type() string { return "task_cleared" }

// Key implements Standing.
func (t TaskCleared) Key() (string, bool) { return "task " + t.ID, false }
