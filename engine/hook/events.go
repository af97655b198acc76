package hook

import (
	"encoding/json"

	"chi/engine/event"
	"chi/engine/tool"
)

// Table lists every event.
func Table() []Spec {
	return []Spec{
		SessionStart{}.Spec(),
		SessionEnd{}.Spec(),
		BeforeTurn{}.Spec(),
		AfterTurn{}.Spec(),
		BeforeGeneration{}.Spec(),
		AfterGeneration{}.Spec(),
		GenerationProgress{}.Spec(),
		BeforeToolCall{}.Spec(),
		AfterToolCall{}.Spec(),
		TaskFinished{}.Spec(),
	}
}

// A Reason is why a session starts or ends, as a bundle sees it.
type Reason string

// The reasons. Quit only ends a session.
const (
	New    Reason = "new"
	Resume Reason = "resume"
	Fork   Reason = "fork"
	Reload Reason = "reload"
	Quit   Reason = "quit"
)

// SessionStart comes once the bundle has loaded.
type SessionStart struct {
	Reason Reason `json:"reason"`
}

// Spec implements Event.
func (SessionStart) Spec() Spec { return Spec{Name: "session_start"} }

// SessionEnd comes before the bundle is unloaded.
type SessionEnd struct {
	Reason Reason `json:"reason"`
}

// Spec implements Event.
func (SessionEnd) Spec() Spec { return Spec{Name: "session_end"} }

// BeforeTurn comes once the prompt is logged.
type BeforeTurn struct {
	Origin event.Origin `json:"origin"`
	Prompt string       `json:"prompt"`
}

// Spec implements Event.
func (BeforeTurn) Spec() Spec { return Spec{Name: "before_turn"} }

// AfterTurn comes however the turn ended.
type AfterTurn struct {
	Answer string       `json:"answer"`
	Origin event.Origin `json:"origin"`
	Prompt string       `json:"prompt"`
	Status event.Status `json:"status"`
}

// Spec implements Event.
func (AfterTurn) Spec() Spec { return Spec{Name: "after_turn", Actions: []Action{Continue}} }

// BeforeGeneration comes before each request of a turn.
type BeforeGeneration struct {
	Step int `json:"step"`
}

// Spec implements Event.
func (BeforeGeneration) Spec() Spec { return Spec{Name: "before_generation"} }

// AfterGeneration comes once the model's message is logged.
type AfterGeneration struct {
	Step  int    `json:"step"`
	Text  string `json:"text"`
	Usage Usage  `json:"usage"`
}

// Usage is what one request consumed. Cost is nil if no price is known.
type Usage struct {
	Cached     int      `json:"cached"`
	Completion int      `json:"completion"`
	Cost       *float64 `json:"cost"`
	Prompt     int      `json:"prompt"`
}

// Spec implements Event.
func (AfterGeneration) Spec() Spec { return Spec{Name: "after_generation"} }

// GenerationProgress holds all that the model has written of its message so far.
type GenerationProgress struct {
	Text     string `json:"text"`
	Thinking string `json:"thinking"`
}

// Spec implements Event.
func (GenerationProgress) Spec() Spec { return Spec{Name: "generation_progress"} }

// BeforeToolCall asks for a vote on a call whose arguments have been checked.
type BeforeToolCall struct {
	Args    json.RawMessage `json:"args"`
	Targets Targets         `json:"targets"`
	Tool    string          `json:"tool"`
}

// Targets is what a call acts on. Its paths are absolute.
type Targets struct {
	Command       string   `json:"command,omitempty"`
	Cwd           string   `json:"cwd"`
	Paths         []string `json:"paths"`
	ResolvedPaths []string `json:"resolvedPaths"`
}

// Spec implements Event.
func (BeforeToolCall) Spec() Spec {
	return Spec{Name: "before_tool_call", Actions: []Action{Deny, Ask}, Under: "guardrail"}
}

// AfterToolCall comes before the result is logged or shown.
type AfterToolCall struct {
	Args       json.RawMessage `json:"args"`
	DurationMs int64           `json:"durationMs"`
	Result     string          `json:"result"`
	Source     tool.Source     `json:"source"`
	Status     tool.Status     `json:"status"`
	Tool       string          `json:"tool"`
}

// Spec implements Event.
func (AfterToolCall) Spec() Spec {
	return Spec{Name: "after_tool_call", Actions: []Action{Append, Replace}}
}

// TaskFinished tells of the end of the model's task, or of the bundle's own.
type TaskFinished struct {
	Task Task `json:"task"`
}

// Spec implements Event.
func (TaskFinished) Spec() Spec { return Spec{Name: "task_finished"} }
