package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/plugin"
	"chi/engine/store"
)

// progressEvery throttles generation_progress.
const progressEvery = 100 * time.Millisecond

// generate gets and logs the model's next message, and returns its tool calls.
func (t *turn) generate(step int) ([]model.Call, error) {
	if t.work.Err() == nil {
		t.TakeUpEdits(t.ctx)
		t.plugins.Fire(t.ctx, plugin.BeforeGeneration, map[string]int{"step": step})
	}
	if err := t.work.Err(); err != nil {
		return nil, err
	}
	if err := t.deliverNews(); err != nil {
		return nil, err
	}
	reply, err := t.request()
	if err != nil {
		return nil, errors.Join(err, t.keepPartial(reply.Message.Text))
	}
	t.answer, t.spent = reply.Message.Text, t.spent.Plus(reply.Usage)
	if err := t.record(store.Entry{Message: &reply.Message, Usage: &reply.Usage}); err != nil {
		return nil, err
	}
	t.emit(event.Message{Step: step, Text: reply.Message.Text, Calls: len(reply.Message.Calls), Usage: reply.Usage})
	if reply.Truncated {
		t.warn("the model's message was cut off at its output limit")
	}
	t.plugins.Fire(t.ctx, plugin.AfterGeneration, map[string]any{
		"step": step, "text": reply.Message.Text,
		"usage": map[string]any{"prompt": reply.Usage.Prompt, "completion": reply.Usage.Completion, "cached": reply.Usage.Cached, "cost": reply.Usage.Cost},
	})
	return reply.Message.Calls, nil
}

// request asks the model. It compacts first if the conversation is near the
// window, and compacts and asks once more if the server finds it past it.
func (t *turn) request() (model.Reply, error) {
	current := t.setup.Load()
	t.compactIfNear(t.work, current)
	for retried := false; ; retried = true {
		relay := progressRelay{Session: t.Session}
		reply, err := current.model.Generate(t.work, t.nextRequest(current), relay.pass)
		if retried || !errors.Is(err, model.ErrOverflow) {
			return reply, err
		}
		if failure := t.compact(t.work, current, compaction{overflowed: true}); errors.Is(failure, errNothingToCompact) {
			return reply, err
		} else if failure != nil {
			return reply, fmt.Errorf("%w, and compacting it failed: %w", model.ErrOverflow, failure)
		}
	}
}

// nextRequest is built from the log alone, so that each request begins with the one before.
func (s *Session) nextRequest(current *setup) model.Request {
	request := model.Request{System: current.system, Thinking: current.thinking}
	request.Messages, request.UsedIDs = s.conversation.current()
	for _, offered := range s.tools() {
		if current.allows(offered.Name) {
			request.Tools = append(request.Tools, model.ToolSpec{Name: offered.Name, Description: offered.Description, Parameters: offered.Schema.JSON()})
		}
	}
	return request
}

// keepPartial logs what the user saw of a message that was cut short.
func (t *turn) keepPartial(text string) error {
	if text == "" {
		return nil
	}
	t.answer = text
	return t.record(store.Entry{Message: &model.Message{Role: model.Assistant, Text: text, Model: t.Model().Name}})
}

// A progressRelay passes one request's progress to the front end and the bundles.
type progressRelay struct {
	*Session
	text, thinking strings.Builder
	lastBroadcast  time.Time
}

func (r *progressRelay) pass(progress model.Progress) {
	switch {
	case progress.Warning != "":
		r.warn(progress.Warning)
		return
	case progress.Retry != nil:
		r.text.Reset()
		r.thinking.Reset()
		r.emit(event.Retry{Attempt: progress.Retry.Attempt, WaitMs: progress.Retry.Wait.Milliseconds(), Reason: progress.Retry.Reason})
		return
	case progress.Thinking != "":
		r.thinking.WriteString(progress.Thinking)
		r.emit(event.Thinking{Text: progress.Thinking})
	default:
		r.text.WriteString(progress.Text)
		r.emit(event.Text{Text: progress.Text})
	}
	if now := r.options.Now(); now.Sub(r.lastBroadcast) >= progressEvery {
		r.lastBroadcast = now
		r.plugins.Broadcast(plugin.GenerationProgress, map[string]string{"text": r.text.String(), "thinking": r.thinking.String()})
	}
}
