package task

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"chi/engine/config"
	"chi/engine/plain"
	"chi/engine/tool"
)

const (
	defaultWait = 2 * time.Minute
	// maxListed keeps the answers about many tasks within a result.
	maxListed = 100
)

// Tools returns the tools through which the model uses tasks.
func (m *Manager) Tools() []tool.Tool {
	object := func(required, properties string) *tool.Schema {
		return tool.NewSchema(`{"type":"object","required":["` + required + `"],"additionalProperties":false,"properties":{` + properties + `}}`)
	}
	return []tool.Tool{m.runTool(), {
		Name:        "async_wait",
		Description: "Wait until all these tasks end or their watch succeeds. A timeout (default 120000) kills nothing.",
		Schema:      object("task_ids", `"task_ids":{"type":"array","items":{"type":"string"},"maxItems":100},"timeout_ms":{"type":"integer"}`),
		Run:         m.wait,
	}, {
		Name:        "async_logs",
		Description: "Read a task's output: its end, or its start if tail is false.",
		Schema:      object("task_id", `"task_id":{"type":"string"},"max_bytes":{"type":"integer"},"tail":{"type":"boolean"}`),
		Run:         m.logs,
	}, {
		Name:        "async_status",
		Description: "List the tasks.",
		Schema:      tool.NewSchema(`{"type":"object","properties":{}}`),
		Run:         m.status,
	}, {
		Name:        "async_kill",
		Description: "Kill a task and its children.",
		Schema:      object("task_id", `"task_id":{"type":"string"}`),
		Run:         m.kill,
	}}
}

// An answer is a task as the tools describe it.
type answer struct {
	ID   string `json:"task_id"`
	Name string `json:"name"`
	Outcome
	ElapsedMs  *int64  `json:"elapsed_ms,omitempty"`
	OutputHead *string `json:"output_head,omitempty"`
	OutputTail *string `json:"output_tail,omitempty"`
	Truncated  *bool   `json:"truncated,omitempty"`
	// OutputFile is given where output was left out.
	OutputFile string `json:"output_file,omitempty"`
}

func answerFor(task Task) answer {
	a := answer{ID: task.ID, Name: task.Name, Outcome: task.Outcome}
	if !task.Started.IsZero() {
		a.ElapsedMs = &task.ElapsedMs
	}
	return a
}

func answerWithOutput(task Task, excerpt Excerpt, head bool) answer {
	a := answerFor(task)
	if a.OutputTail, a.Truncated = &excerpt.Text, &excerpt.Truncated; head {
		a.OutputHead, a.OutputTail = a.OutputTail, nil
	}
	if excerpt.Truncated {
		a.OutputFile = task.OutputFile
	}
	return a
}

// single answers with one task and the end of its output, which always fit a result.
func (m *Manager) single(ctx context.Context, task Task) tool.Result {
	return tool.Result{Text: encode(answerWithOutput(task, m.screened(ctx, task, task.tail(tailBytes)), false)), Marks: marks(task)}
}

func encode(value any) string {
	line, _ := plain.JSONLine(value) // text and numbers always encode
	return strings.TrimSuffix(string(line), "\n")
}

// fit encodes what build makes, with as much of limit as lets the result stay
// whole: one that is cut is no longer JSON.
func fit(limit int, build func(limit int) any) string {
	for {
		text := encode(build(limit))
		if len(text) <= tool.MaxText || limit == 0 {
			return text
		}
		limit = limit * 15 / 16 * tool.MaxText / len(text)
	}
}

// span converts milliseconds, and holds them to what a timer takes.
func span(millis float64) time.Duration {
	return config.Millis(max(min(millis, config.MaxMillis), -1)).Duration()
}

// waitFor is Wait with a tool's timeout. Being cancelled is an error; timing out is not.
func (m *Manager) waitFor(ctx context.Context, ids []string, timeoutMs float64) ([]Task, error) {
	timeout := defaultWait
	if timeoutMs > 0 {
		timeout = span(timeoutMs)
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	tasks, err := m.Wait(limited, "", ids)
	if err != nil {
		return nil, err
	}
	return tasks, ctx.Err()
}

func (m *Manager) wait(ctx context.Context, args json.RawMessage) (tool.Result, error) {
	var c struct {
		IDs     []string `json:"task_ids"`
		Timeout float64  `json:"timeout_ms"`
	}
	if err := json.Unmarshal(args, &c); err != nil {
		return tool.Result{}, err
	}
	tasks, err := m.waitFor(ctx, c.IDs, c.Timeout)
	if err != nil {
		return tool.Result{}, err
	}
	var result struct {
		Tasks    []answer `json:"tasks"`
		TimedOut bool     `json:"timed_out"`
		NotReady []string `json:"not_ready,omitempty"`
	}
	result.Tasks = make([]answer, len(tasks))
	tails := make([]Excerpt, len(tasks))
	for i, task := range tasks {
		if tails[i] = m.screened(ctx, task, task.tail(tailBytes)); !task.Ready() {
			result.TimedOut, result.NotReady = true, append(result.NotReady, task.ID)
		}
	}
	text := fit(tailBytes, func(limit int) any {
		for i, task := range tasks {
			result.Tasks[i] = answerWithOutput(task, tails[i].cut(Part{MaxBytes: limit}), false)
		}
		return result
	})
	return tool.Result{Text: text, Marks: marks(tasks...)}, nil
}

func (m *Manager) logs(ctx context.Context, args json.RawMessage) (tool.Result, error) {
	c := struct {
		ID       string  `json:"task_id"`
		MaxBytes float64 `json:"max_bytes"`
		Tail     bool    `json:"tail"`
	}{Tail: true}
	if err := json.Unmarshal(args, &c); err != nil {
		return tool.Result{}, err
	}
	part := Part{MaxBytes: int(max(min(c.MaxBytes, MaxExcerpt), 0)), Head: !c.Tail}
	task, excerpt, err := m.Logs("", c.ID, part)
	if err != nil {
		return tool.Result{}, err
	}
	excerpt = m.screened(ctx, task, excerpt)
	result := tool.Result{Text: fit(len(excerpt.Text), func(limit int) any {
		return answerWithOutput(task, excerpt.cut(Part{limit, part.Head}), part.Head)
	})}
	if c.Tail || !excerpt.Truncated {
		result.Marks = marks(task)
	}
	return result, nil
}

// status gives no output, so it takes the place of no notification.
func (m *Manager) status(context.Context, json.RawMessage) (tool.Result, error) {
	tasks := m.List("")
	return tool.Result{Text: fit(maxListed, func(limit int) any {
		result := struct {
			Tasks   []answer `json:"tasks"`
			Omitted int      `json:"omitted,omitempty"`
		}{[]answer{}, max(len(tasks)-limit, 0)}
		// The oldest finished tasks are left out first.
		excess := result.Omitted
		kept := slices.DeleteFunc(slices.Clone(tasks), func(task Task) bool {
			drop := excess > 0 && task.Finished()
			if drop {
				excess--
			}
			return drop
		})
		for _, task := range kept[excess:] {
			result.Tasks = append(result.Tasks, answerFor(task))
		}
		return result
	})}, nil
}

func (m *Manager) kill(ctx context.Context, args json.RawMessage) (tool.Result, error) {
	var c struct {
		ID string `json:"task_id"`
	}
	if err := json.Unmarshal(args, &c); err != nil {
		return tool.Result{}, err
	}
	task, err := m.Kill(ctx, "", c.ID)
	if err != nil {
		return tool.Result{}, err
	}
	return m.single(ctx, task), nil
}
