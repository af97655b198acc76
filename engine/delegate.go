package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/store"
	"chi/engine/tool"
)

const delegateName = "delegate"

func (s *Session) delegateTool() tool.Tool {
	return tool.Tool{
		Name:        delegateName,
		Description: "Hand a self-contained task to a fresh agent with the same tools, and get its final answer. It sees nothing of this conversation.",
		Schema:      tool.NewSchema(`{"type":"object","required":["task"],"additionalProperties":false,"properties":{"task":{"type":"string","minLength":1}}}`),
		Run:         tool.Text(s.delegate),
	}
}

func (s *Session) mayDelegate() bool {
	limits := s.options.Config.Delegate
	return limits.MaxChildren > 0 && s.lineage.Depth < limits.MaxDepth
}

// delegate runs a child session in this process. Its cost is this session's
// too, and its questions go to this session's user.
func (s *Session) delegate(ctx context.Context, args json.RawMessage) (string, error) {
	var given struct{ Task string }
	if err := json.Unmarshal(args, &given); err != nil {
		return "", err
	}
	limit := s.options.Config.Delegate.MaxChildren
	if t := s.inbox.turn.Load(); t != nil && int(t.children.Add(1)) > limit {
		return "", hint.With(fmt.Errorf("this turn has already delegated %d tasks, which is the limit", limit), "do the rest yourself")
	}
	child, err := Open(s.childOptions())
	if err != nil {
		return "", err
	}
	defer s.emit(event.Activity{ID: delegateName})
	err = cmp.Or(s.record(store.Entry{Child: child.ID()}), child.journal.ShareValues(s.journal))
	var result event.Result
	if err == nil {
		child.Start(ctx)
		result = child.handle(ctx, store.Input{Text: given.Task, Origin: event.FromParent, Literal: true})
		child.Drain(ctx)
	}
	if err = errors.Join(err, child.Close(ctx)); err != nil {
		return "", err
	}
	if result.Status != event.OK {
		return result.Answer, fmt.Errorf("the delegate, session %s, did not finish: %s", child.ID(), result.Error)
	}
	return cmp.Or(result.Answer, "The delegate finished without an answer."), nil
}

func (s *Session) childOptions() Options {
	options, current := s.options, s.setup.Load()
	options.parent, options.OneShot, options.Bundles = s, true, s.Bundles()
	options.Model, options.Thinking, options.Toolkit = current.model, current.thinking, current.toolkit
	options.Lineage = store.Lineage{Kind: store.Delegate, Parent: s.ID(), Depth: s.lineage.Depth + 1, Scratch: s.lineage.Scratch}
	options.Observe = func(e event.Event) {
		switch e := e.(type) {
		case event.Notice, event.Card:
			s.emit(e)
		case event.ToolStart:
			s.emit(event.Activity{ID: delegateName, Text: fmt.Sprintf("delegate: call %d, %s", e.Index, e.Name)})
		}
	}
	return options
}
