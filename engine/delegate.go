package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/hint"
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
	child.Start(ctx)
	result := child.Run(ctx, store.Input{Text: given.Task, Origin: event.FromParent, Literal: true})
	child.Drain(ctx)
	if err := child.Close(ctx); err != nil {
		return "", err
	}
	if result.Status != event.OK {
		return result.Answer, fmt.Errorf("the delegate, session %s, did not finish: %w", child.ID(), result.Fault)
	}
	return cmp.Or(result.Answer, "The delegate finished without an answer."), nil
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
