package terminal

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"chi/cmd/chi/internal/textview"
	"chi/engine/event"
	"chi/engine/guard"
)

// Observe puts a session's questions to the user, and hands the answers to
// settle on another goroutine.
func (t *Terminal) Observe(e event.Event, settle func(id int, answer event.Answer) error) {
	switch e := e.(type) {
	case event.Question:
		var ctx context.Context
		ctx, t.withdraw = context.WithCancel(context.Background())
		t.show(e)
		t.asking.Go(func() { _ = settle(e.ID, t.ask(ctx, e)) }) // fails only for a withdrawn question
	case event.QuestionEnd:
		t.withdraw()
		t.asking.Wait()
	}
}

// Ask puts one question to the user.
func (t *Terminal) Ask(ctx context.Context, question event.Question) event.Answer {
	t.show(question)
	return t.ask(ctx, question)
}

func (t *Terminal) show(question event.Question) {
	discardTyped(int(t.in.Fd())) // what was typed earlier answers nothing
	fmt.Fprintln(t.out, textview.Question(question))
}

// ask insists on a valid answer. The end of input dismisses the question.
func (t *Terminal) ask(ctx context.Context, question event.Question) event.Answer {
	for {
		line, ok := t.Line(ctx, invitation(question))
		if !ok {
			return event.Answer{}
		}
		if answer, valid := Interpret(question, line); valid {
			return answer
		}
	}
}

func invitation(question event.Question) string {
	switch count := len(question.Options); {
	case question.Approval != nil:
		return fmt.Sprintf("Choose 1-%d, or type why not: ", count)
	case count == 0:
		return "Answer: "
	case question.Multi && question.AllowFreeform:
		return fmt.Sprintf("Choose any of 1-%d, with commas between, or type an answer: ", count)
	case question.Multi:
		return fmt.Sprintf("Choose any of 1-%d, with commas between: ", count)
	case question.AllowFreeform:
		return fmt.Sprintf("Choose 1-%d, or type an answer: ", count)
	default:
		return fmt.Sprintf("Choose 1-%d: ", count)
	}
}

// numbers reads a list such as "1, 3" as indices. It returns nil for any other text.
func numbers(line string) (indices []int) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		number, err := strconv.Atoi(word)
		if err != nil {
			return nil
		}
		indices = append(indices, number-1)
	}
	return indices
}

// Interpret reads a line as an answer: an option's number or text, several numbers, a word for an approval, or free text.
func Interpret(question event.Question, line string) (answer event.Answer, valid bool) {
	if picked := numbers(line); len(question.Options) > 0 && (len(picked) == 1 || len(picked) > 1 && question.Multi) {
		return event.Answer{Selected: picked}, slices.Min(picked) >= 0 && slices.Max(picked) < len(question.Options)
	}
	for i, option := range question.Options {
		if strings.EqualFold(line, option) {
			return event.Answer{Selected: []int{i}}, true
		}
	}
	if approval := question.Approval; approval != nil {
		switch strings.ToLower(line) {
		case "y", "yes", "allow": // never a reason to deny; it picks the narrowest approval
			return event.Answer{Selected: []int{0}}, true
		case "n", "no":
			return event.Answer{Selected: []int{len(approval.Scopes)}}, true
		}
		if scope := guard.Scope(strings.ToLower(line)); slices.Contains(guard.AllScopes(), scope) {
			index := slices.Index(approval.Scopes, scope)
			return event.Answer{Selected: []int{index}}, index >= 0
		}
	}
	return event.Answer{Freeform: line}, line != "" && question.AllowFreeform
}
