package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"chi/engine/checkpoint/change"
	"chi/engine/config"
	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/executor"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/scope"
	"chi/engine/store"
	"chi/engine/tool"
)

const delegateName = "delegate"

// A delegator runs child sessions in this process. Their cost is their parent's
// too, and their questions go to its user.
type delegator struct {
	options Options
	shared  *shared
	parent  *runner
	sandbox *executor.Sandbox
}

func (s *Session) delegator(r *runner) delegator {
	return delegator{s.options, s.shared, r, s.executor.Sandbox()}
}

// A Task is work for a delegate. What it leaves out is as in the parent, and it can only narrow what the parent may do.
type Task struct {
	Text string
	// Bundle is who sets it, or "" for the model. System is that bundle's addition to the system prompt.
	Bundle, System string
	Model          *model.Model
	// Tools are patterns for the only tools on offer.
	Tools    *[]string
	ReadOnly bool
}

func (d delegator) tool() tool.Tool {
	return tool.Tool{
		Name:        delegateName,
		Description: "Hand a self-contained task to a fresh agent with the same tools, and get its final answer. It sees nothing of this conversation.",
		Schema:      tool.NewSchema(`{"type":"object","required":["task"],"additionalProperties":false,"properties":{"task":{"type":"string","minLength":1}}}`),
		Run:         tool.Text(d.run),
	}
}

func (d delegator) run(ctx context.Context, args json.RawMessage) (string, error) {
	var given struct{ Task string }
	if err := json.Unmarshal(args, &given); err != nil {
		return "", err
	}
	changes := d.shared.checkpoints.Since()
	id, result, err := d.Run(ctx, Task{Text: given.Task})
	switch {
	case err != nil:
		return "", err
	case result.Status == event.OK:
		return cmp.Or(result.Answer, "The delegate finished without an answer."), nil
	}
	// This is the result's text, since the error of an interrupted call is not shown.
	listing, cancel := scope.WithShutdownGrace(ctx)
	defer cancel()
	files, complete := changes(listing)
	text := strings.TrimSpace(result.Answer + "\n\n" + unfinishedWork(id, files, complete))
	return text, fmt.Errorf("the delegate, session %s, did not finish: %w", id, result.Fault)
}

// Run implements Delegates.
func (d delegator) Run(ctx context.Context, task Task) (string, event.Result, error) {
	if err := d.admit(); err != nil {
		return "", event.Result{}, err
	}
	stored, err := d.parent.conversation.Delegate(d.options.Dirs, d.options.Project)
	if err != nil {
		return "", event.Result{}, err
	}
	activity := event.Activity{ID: delegateName}
	if task.Bundle != "" { // a bundle's may run side by side
		activity.Bundle, activity.ID = task.Bundle, delegateName+" "+stored.Log.ID
		task.Text = d.parent.screen.Mask(task.Text)
	}
	child, err := Open(d.childOptions(stored, task, activity))
	if err != nil {
		return "", event.Result{}, err
	}
	defer d.parent.stream.Emit(activity)
	child.Start(ctx)
	result := child.Run(ctx, store.Input{Text: task.Text, Origin: event.FromParent, Literal: true})
	child.Drain(ctx)
	if err := child.Close(ctx); err != nil && result.Status == event.OK {
		result.Status, result.Failure = event.Failed, event.FailureOf(err)
	}
	return child.ID(), result, nil
}

// admit counts a delegate, or refuses it.
func (d delegator) admit() error {
	limits := d.options.Config.Delegate
	if d.parent.conversation.Lineage().Depth >= limits.MaxDepth {
		return hint.With(fmt.Errorf("this session is already %d away from the user's own", limits.MaxDepth), "raise delegate.max_depth in config.yml")
	}
	if t := d.parent.running.Load(); t != nil && int(t.delegates.Add(1)) > limits.MaxChildren {
		return hint.With(fmt.Errorf("this turn has already delegated %d tasks, which is the limit", limits.MaxChildren), "do the rest yourself")
	}
	return nil
}

// unfinishedWork tells the parent where a delegate's work is, and which files changed while it ran.
func unfinishedWork(id string, files []change.FileDiff, complete bool) string {
	const maxNamed = 50
	lines := []string{fmt.Sprintf("The delegate is session %[1]s; chi sessions show %[1]s prints what it did.", id)}
	if len(files) > 0 {
		lines = append(lines, "These files changed while it ran, and stay so:")
	} else if complete {
		lines = append(lines, "No file of the project changed while it ran.")
	}
	for _, file := range files[:min(len(files), maxNamed)] {
		lines = append(lines, fmt.Sprintf("- %s: %s, +%d -%d", plain.VisibleLine(file.Path), file.Status, file.Added, file.Removed))
	}
	if len(files) > maxNamed {
		lines = append(lines, fmt.Sprintf("- and %d more", len(files)-maxNamed))
	}
	if !complete {
		lines = append(lines, "Not all of its changes are known: look at the files before you go on.")
	}
	return strings.Join(lines, "\n")
}

func (d delegator) childOptions(stored *conversation.Stored, task Task, activity event.Activity) Options {
	options, current := d.options, d.parent.choices.Current()
	options.Stored, options.inherited = stored, d.shared.forDelegate(d.parent.conversation, stored.Log.ID)
	options.OneShot, options.Format, options.Bundles = true, nil, d.parent.bundles.List()
	options.Model, options.Thinking, options.Toolkit = current.Model, current.Thinking, current.Toolkit
	options.System = d.parent.choices.Settings().Briefing.System
	options.narrowings, options.hosts = current.Narrowings(), current.Hosts
	if task.Model != nil {
		options.Model = *task.Model
	}
	if task.System != "" {
		frame := plain.Frame("bundle-instructions", d.parent.screen.Mask(task.System), "from", task.Bundle)
		options.System = strings.TrimSpace(options.System + "\n\n" + frame)
	}
	if task.Tools != nil {
		options.narrowings = append(options.narrowings, *task.Tools)
	}
	if task.ReadOnly || d.sandbox.Mode() == config.SandboxReadOnly {
		options.Config.Sandbox.Mode = config.SandboxReadOnly
	}
	options.Observe = func(e event.Event) {
		switch e := e.(type) {
		case event.Notice, event.Card:
			d.parent.stream.Emit(e)
		case event.ToolStart:
			activity.Text = fmt.Sprintf("delegate: call %d, %s", e.Index, e.Name)
			d.parent.stream.Emit(activity)
		}
	}
	return options
}
