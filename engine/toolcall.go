package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/store"
	"chi/engine/tool"
)

// maxHandlerResult bounds the result that after_tool_call handlers are sent.
// Up to it they see the whole, so that they can redact it before any of it is saved.
const maxHandlerResult = 1 << 20

// tools returns every tool that exists now, chi's own first.
func (s *Session) tools() []tool.Tool {
	return slices.DeleteFunc(slices.Concat(s.builtin, s.plugins.Tools()), func(t tool.Tool) bool {
		return t.Name == delegateName && !s.mayDelegate()
	})
}

// runCall is the one path of every tool call: check arguments, guard, run, cap
// the result, log. It fails only if the log does.
func (t *turn) runCall(call model.Call) error {
	end, result, screened := t.perform(call)
	message := model.Message{Role: model.Tool, CallID: call.ID, Text: end.Result, Images: result.Images, IsError: end.Status != tool.OK}
	entry := store.Entry{Message: &message, Status: end.Status, DurationMs: end.DurationMs, Marks: result.Marks}
	if !screened { // a diff holds lines of the file that no handler has seen
		entry.Diff = end.Diff
	}
	if err := t.record(entry); err != nil {
		return err
	}
	t.emit(end)
	return nil
}

func (t *turn) perform(call model.Call) (_ event.ToolEnd, _ tool.Result, screened bool) {
	end := event.ToolEnd{ToolStart: event.ToolStart{Index: int(t.conversation.calls.Add(1)), ID: call.ID, Name: call.Name, Args: call.Args}}
	t.emit(end.ToolStart)

	result, err := t.attempt(&call, &end)
	end.Status, end.Result = t.outcome(result.Text, err)
	amended, screened := t.afterToolCall(call, end)
	end.Result = t.outputs.Cap(amended)
	t.Log("turn").Debug("tool call", "tool", call.Name, "status", end.Status, "ms", end.DurationMs)
	return end, result, screened
}

// attempt leaves the checked arguments in call, and the diff and the time in end.
func (t *turn) attempt(call *model.Call, end *event.ToolEnd) (tool.Result, error) {
	if err := t.work.Err(); err != nil {
		return tool.Result{}, err
	}
	t.TakeUpEdits(t.ctx)
	called, err := t.find(call.Name)
	if err != nil {
		return tool.Result{}, err
	}
	args, err := checkArgs(called, *call)
	if err != nil {
		return tool.Result{}, err
	}
	call.Args = args
	if err := cmp.Or(t.guard(called, args), t.work.Err()); err != nil {
		return tool.Result{}, err
	}
	ctx, release := t.contextFor(called.Bundle)
	defer release()
	var diff string
	if called.Preview != nil && t.options.Attended && !t.options.OneShot {
		diff = called.Preview(args)
	}
	began := t.options.Now() // only now, since the user may have been slow to approve
	result, err := called.Run(ctx, args)
	end.DurationMs = t.options.Now().Sub(began).Milliseconds()
	if err == nil {
		end.Diff = plain.Clip(diff, tool.MaxResult)
	}
	return result, err
}

func (t *turn) find(name string) (tool.Tool, error) {
	var offered []string
	for _, known := range t.tools() {
		switch allowed := t.setup.Load().allows(known.Name); {
		case known.Name == name && allowed:
			return known, nil
		case known.Name == name:
			return tool.Tool{}, &denial{"the toolkit of this session does not include " + name}
		case allowed:
			offered = append(offered, known.Name)
		}
	}
	err := fmt.Errorf("there is no tool named %q", plain.Clip(name, 100))
	if off := t.plugins.Faults(); len(off) > 0 {
		err = fmt.Errorf("%w, and not running: %w", err, errors.Join(off...))
	}
	return tool.Tool{}, hint.With(err, "the tools are: %s", strings.Join(offered, ", "))
}

func checkArgs(called tool.Tool, call model.Call) (json.RawMessage, error) {
	if call.Malformed != "" {
		return nil, hint.With(fmt.Errorf("the arguments were cut off or are not a JSON object, so nothing was run: %s", plain.Clip(call.Malformed, 200)),
			"call it again with complete arguments; split long content over several calls")
	}
	args, err := called.Schema.Check(call.Args)
	if err != nil {
		return nil, hint.With(fmt.Errorf("invalid arguments for %s: %w", called.Name, err), "call it again as its schema describes")
	}
	return args, nil
}

// contextFor returns the context for a bundle's tool, which ends with the turn's
// work unless that very bundle stopped the turn.
func (t *turn) contextFor(bundle string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(t.ctx)
	detach := context.AfterFunc(t.work, func() {
		if stopped, ok := errors.AsType[*stop](context.Cause(t.work)); !ok || stopped.bundle != bundle {
			cancel()
		}
	})
	return ctx, func() { detach(); cancel() }
}

// outcome words the end of a call for the model.
func (t *turn) outcome(text string, err error) (tool.Status, string) {
	if err == nil {
		return tool.OK, text
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if denied, ok := errors.AsType[*denial](err); ok {
		return tool.Denied, denied.Error()
	}
	if t.work.Err() != nil {
		return tool.Interrupted, text + "Interrupted: the turn ended before this call finished."
	}
	return tool.Failed, text + "Error: " + hint.Text(err)
}

// afterToolCall lets handlers amend a result. Each sees what those before it made of it.
// screened is true if one of them may redact what is stored.
func (t *turn) afterToolCall(call model.Call, end event.ToolEnd) (result string, screened bool) {
	result = end.Result
	if len(result) > maxHandlerResult {
		result = t.outputs.Cap(result)
	}
	ctx, cancel := withLastWords(t.ctx)
	defer cancel()
	for handler := range t.plugins.Handlers(ctx, plugin.AfterToolCall) {
		screened = screened || handler.MayReplace()
		payload := map[string]any{"tool": call.Name, "args": call.Args, "status": end.Status, "result": result, "durationMs": end.DurationMs}
		for _, effect := range handler.Run(ctx, payload) {
			switch {
			case effect.Action == "append":
				result = strings.TrimSuffix(result, "\n") + "\n" + effect.Text
			case effect.Action == "replace" && handler.MayReplace():
				result = effect.Text
			}
		}
	}
	return result, screened
}
