package sendcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/terminal"
	"chi/cmd/chi/internal/textview"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/link"
	"chi/engine/plain"
)

// followed is how far send or answer saw a session get. It is what their --json prints.
type followed struct {
	SessionID string `json:"session_id"`
	// Status is a turn's, or "accepted" if nothing was waited for, or "question".
	Status event.Status `json:"status"`
	Answer string       `json:"answer"`
	event.Failure
	Question *event.Question `json:"question,omitempty"`

	byCommand bool // Answer is a /command's, not the model's
}

// openQuestion returns the question that a client's snapshot ends with, if it does.
func openQuestion(client *link.Client) *event.Question {
	if question, open := client.Snapshot[len(client.Snapshot)-1].(event.Question); open && question.Waits {
		return &question
	}
	return nil
}

// follow shows progress on stderr until the input is done, or a question holds it
// up. With no inputID, it follows the running turn. pending is a question that is open already, or nil.
func follow(ctx context.Context, w cli.Workspace, client *link.Client, sessionID, inputID string, pending *event.Question) (followed, error) {
	var view textview.View
	byCommand := false
	// An earlier question matters only to an input that waits its turn, which some commands need not.
	held := slices.ContainsFunc(client.Snapshot, func(e event.Event) bool { return isUnderWay(e, inputID) })
	for !held || pending == nil || !pending.Waits {
		events, err := client.Next(ctx)
		if errors.Is(err, link.ErrGone) {
			return followed{}, hint.With(errors.New("the session ended before it had answered"), "chi sessions show %s says how far it got", sessionID)
		} else if err != nil {
			return followed{}, err
		}
		for _, e := range events {
			if result, done := ends(e, inputID); done {
				return followed{SessionID: sessionID, Status: result.Status, Answer: result.Answer, Failure: result.Failure, byCommand: byCommand}, nil
			}
			held = held || isUnderWay(e, inputID)
			switch e := e.(type) {
			case event.Question:
				pending, held = &e, true
			case event.QuestionEnd:
				pending = nil
			case event.CommandEnd:
				byCommand = byCommand || inputID != "" && e.InputID == inputID
			case event.TurnEnd:
				byCommand = false // a command may start one
			default:
				if line := view.Line(e); line != "" {
					fmt.Fprintln(w.Stderr, line)
				}
			}
		}
	}
	return followed{SessionID: sessionID, Status: "question", Question: pending}, nil
}

func isUnderWay(e event.Event, inputID string) bool {
	switch e := e.(type) {
	case event.Queued:
		return e.InputID == inputID
	case event.TurnStart:
		return e.InputID == inputID
	}
	return false
}

func ends(e event.Event, inputID string) (event.Result, bool) {
	switch e := e.(type) {
	case event.InputEnd:
		return e.Result, e.InputID == inputID
	case event.TurnEnd:
		return e.Result, inputID == ""
	}
	return event.Result{}, false
}

func writeFollowed(w cli.Workspace, report followed, asJSON bool) (err error) {
	if report.byCommand && !asJSON && terminal.Is(w.Stdout) {
		report.Answer = textview.CommandText(report.Answer)
	}
	switch answer := strings.TrimRight(plain.Clean(report.Answer), "\n"); {
	case asJSON:
		err = cli.WriteJSON(w.Stdout, report)
	case report.Status == "accepted":
		_, err = fmt.Fprintln(w.Stdout, report.SessionID)
	case report.Question != nil:
		_, err = fmt.Fprintln(w.Stdout, textview.Question(*report.Question))
		fmt.Fprintf(w.Stderr, "chi: the session waits for an answer\nhint: chi answer %s NUMBER --wait\n", report.SessionID)
	case report.Status == event.OK && answer != "":
		_, err = fmt.Fprintln(w.Stdout, answer)
	}
	switch {
	case err != nil:
		return err
	case report.Question != nil:
		return cli.ExitStatus(cli.ExitQuestion)
	}
	return report.Fault.Err()
}
