package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"chi/engine/checkpoint/change"
	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/hint"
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
	limit := d.options.Config.Delegate.MaxChildren
	if t := d.parent.running.Load(); t != nil && int(t.delegates.Add(1)) > limit {
		return "", hint.With(fmt.Errorf("this turn has already delegated %d tasks, which is the limit", limit), "do the rest yourself")
	}
	stored, err := d.parent.conversation.Delegate(d.options.Dirs, d.options.Project)
	if err != nil {
		return "", err
	}
	child, err := Open(d.childOptions(stored))
	if err != nil {
		return "", err
	}
	defer d.parent.stream.Emit(event.Activity{ID: delegateName})
	changes := d.shared.checkpoints.Since()
	child.Start(ctx)
	result := child.Run(ctx, store.Input{Text: given.Task, Origin: event.FromParent, Literal: true})
	child.Drain(ctx)
	if err = child.Close(ctx); result.Status != event.OK {
		err = errors.Join(result.Fault, err)
	}
	if err == nil {
		return cmp.Or(result.Answer, "The delegate finished without an answer."), nil
	}
	// This is the result's text, since the error of an interrupted call is not shown.
	listing, cancel := scope.WithShutdownGrace(ctx)
	defer cancel()
	files, complete := changes(listing)
	text := strings.TrimSpace(result.Answer + "\n\n" + unfinishedWork(child.ID(), files, complete))
	return text, fmt.Errorf("the delegate, session %s, did not finish: %w", child.ID(), err)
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

func (d delegator) childOptions(stored *conversation.Stored) Options {
	options, current := d.options, d.parent.choices.Current()
	options.Stored, options.inherited = stored, d.shared.forDelegate(d.parent.conversation, stored.Log.ID)
	options.OneShot, options.Format, options.Bundles = true, nil, d.parent.bundles.List()
	options.Model, options.Thinking, options.Toolkit = current.Model, current.Thinking, current.Toolkit
	options.System = d.parent.choices.Settings().Briefing.System
	options.Observe = func(e event.Event) {
		switch e := e.(type) {
		case event.Notice, event.Card:
			d.parent.stream.Emit(e)
		case event.ToolStart:
			d.parent.stream.Emit(event.Activity{ID: delegateName, Text: fmt.Sprintf("delegate: call %d, %s", e.Index, e.Name)})
		}
	}
	return options
}
