package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/question"
	"chi/engine/event"
)

// quiet is how long a question must be on the screen, with no key pressed, before it takes keys.
// Until then they were meant for the draft.
const quiet = 400 * time.Millisecond

// asking is the open question.
type asking struct {
	*question.Form
	// disturbed is when it appeared, or the last key went to the draft.
	disturbed time.Time
	armed     bool
	// spilled is true if it was too tall for the frame, and was printed above it.
	spilled bool
}

func (a *app) ask(q event.Question) {
	// Somebody who was in the middle of something may yet press Enter for that.
	undisturbed := a.draft.Text() == "" && a.choice == nil && a.panel == nil
	a.question = &asking{Form: question.New(q, undisturbed), disturbed: a.Now()}
}

// settle arms the question if it is time, and returns how long it is until then. Time does not count while it is not all shown.
func (q *asking) settle(now time.Time, shown bool) time.Duration {
	if q.armed {
		return 0
	}
	if !shown {
		q.disturbed = now
	}
	wait := quiet - now.Sub(q.disturbed)
	q.armed = wait <= 0
	return max(wait, 0)
}

func (a *app) spillQuestion() {
	const choicesAndStatus = 8
	if q := a.question; q != nil && !q.spilled && len(q.Details(a.width))+len(q.Options)+choicesAndStatus > a.height {
		a.transcript.Block(q.Details(a.width))
		q.spilled = true
	}
}

func (a *app) endQuestion(end event.QuestionEnd) {
	if q := a.question; q != nil && q.ID == end.ID {
		a.transcript.Brief(q.Outcome(end, a.width))
		if a.question = nil; q.spilled && q.Approval != nil {
			a.approvedDiff = q.Approval.Diff
		}
	}
}

// withoutApprovedDiff keeps a diff that was printed for its approval from being printed again.
func (a *app) withoutApprovedDiff(e event.Event) event.Event {
	end, ok := e.(event.ToolEnd)
	if !ok {
		return e
	}
	if end.Diff == a.approvedDiff {
		end.Diff = ""
	}
	a.approvedDiff = ""
	return end
}

func (a *app) pressInQuestion(key tea.KeyPressMsg) tea.Cmd {
	q := a.question
	switch name := key.String(); {
	case name == "esc" && q.armed && q.Approval == nil:
		return a.answer(event.Answer{})
	case name == "esc" || name == "ctrl+c":
		if !a.busy() { // it comes from a timer, or from loading
			return tea.Batch(a.cancel(), a.answer(event.Answer{}))
		}
		return a.cancel()
	case name == "ctrl+d" && a.draft.Text() == "":
		return a.depart()
	case !q.armed:
		if q.disturbed = a.Now(); a.choice == nil && a.panel == nil && a.draft.Press(key) {
			q.Unmark()
		}
	default:
		if answer, given := q.Press(key); given {
			return a.answer(answer)
		}
	}
	return nil
}

func (a *app) answer(answer event.Answer) tea.Cmd {
	q, client := a.question, a.session.Client
	answer.Parent = a.Origin != event.FromUser
	return func() tea.Msg {
		err := client.Answer(a.ctx, q.ID, answer)
		return step(func() tea.Cmd {
			if err != nil && a.question == q { // otherwise somebody else answered first
				a.tip = err.Error()
			}
			return nil
		})
	}
}
