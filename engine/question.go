package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"chi/engine/event"
	"chi/engine/guard"
	"chi/engine/hint"
)

// questions lets one question at a time wait for the user.
type questions struct {
	// floor is held, by a send, by the open question.
	floor chan struct{}

	mu     sync.Mutex
	lastID int
	open   *event.Question
	answer chan event.Answer
}

// Ask puts question to the user, giving it an ID, and waits for how it ends.
func (s *Session) Ask(ctx context.Context, question event.Question) event.QuestionEnd {
	if parent := s.options.parent; parent != nil {
		question.Delegate = cmp.Or(question.Delegate, s.ID())
		return parent.Ask(ctx, question)
	}
	question.Waits = s.options.Attended
	if question.Bundle != "" && !question.Waits && !s.mayShow(question.Bundle) {
		return event.QuestionEnd{Outcome: event.Unanswered}
	}
	ctx, done := s.whileAlive(ctx) // no handler's question may hold up the session's end
	defer done()
	q := &s.questions
	select {
	case q.floor <- struct{}{}:
		defer func() { <-q.floor }()
	case <-ctx.Done():
		return event.QuestionEnd{Outcome: event.Withdrawn}
	}

	answer := make(chan event.Answer, 1)
	q.mu.Lock()
	q.lastID++
	question.ID = q.lastID
	q.open, q.answer = &question, answer
	q.mu.Unlock()
	s.emit(question)

	end := event.QuestionEnd{ID: question.ID, Outcome: event.Unanswered}
	if question.Waits {
		select {
		case end.Answer = <-answer:
			end.Outcome = event.Answered
			if len(end.Selected) == 0 && end.Freeform == "" {
				end.Outcome = event.Dismissed
			}
		case <-ctx.Done():
			end.Outcome = event.Withdrawn
		}
	}
	q.mu.Lock()
	q.open = nil
	q.mu.Unlock()
	s.emit(end)
	return end
}

// Answer settles the open question with that ID. The first answer wins.
func (s *Session) Answer(id int, answer event.Answer) error {
	q := &s.questions
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open == nil || q.open.ID != id {
		return fmt.Errorf("question %d is not open", id)
	}
	for _, index := range answer.Selected {
		if index < 0 || index >= len(q.open.Options) {
			return fmt.Errorf("there is no option %d", index+1)
		}
	}
	if answer.Freeform != "" && !q.open.AllowFreeform {
		return errors.New("this question takes one of its options, not free text")
	}
	if answer.Parent {
		if err := s.checkParentAnswer(q.open, answer); err != nil {
			return err
		}
	}
	q.open = nil
	q.answer <- answer
	return nil
}

// checkParentAnswer keeps an agent from approving what only its user should.
func (s *Session) checkParentAnswer(question *event.Question, answer event.Answer) error {
	approval := question.Approval
	refuses := len(answer.Selected) == 0 || slices.Equal(answer.Selected, []int{len(question.Options) - 1})
	const onTerminal = "the user can answer with chi answer, on a terminal of their own"
	switch {
	case refuses || approval == nil && !question.UserOnly:
		return nil
	case approval == nil || approval.Protected:
		return hint.With(errors.New("only the user may allow this; a parent agent may only refuse it"), onTerminal)
	case s.options.Config.Guardrails.ParentApprovals != "once":
		return hint.With(errors.New("this answer is a parent agent's, which may deny an approval but not allow it"),
			onTerminal+", or set guardrails.parent_approvals: once in config.yml")
	case len(answer.Selected) > 1 || approval.Scopes[answer.Selected[0]] != guard.Once:
		return hint.With(errors.New("a parent agent may allow a call once, and no further"), onTerminal)
	}
	return nil
}
