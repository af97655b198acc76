package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
	Status   event.Status    `json:"status"`
	Answer   string          `json:"answer"`
	Error    string          `json:"error,omitempty"`
	Question *event.Question `json:"question,omitempty"`
}

// openQuestion returns the question that a client's snapshot ends with, if it does.
func openQuestion(client *link.Client) *event.Question {
	if question, open := client.Snapshot[len(client.Snapshot)-1].(event.Question); open && question.Waits {
		return &question
	}
	return nil
}

// follow shows progress on stderr until the input is done, or a question holds it
// up. With no inputID, it follows whatever the session is doing.
func (w workspace) follow(ctx context.Context, client *link.Client, sessionID, inputID string) (followed, error) {
	var view textview.View
	// A question that was open already matters once the input turns out to wait behind it.
	pending := openQuestion(client)
	for {
		events, err := client.Next(ctx)
		if errors.Is(err, link.ErrGone) {
			return followed{}, hint.With(errors.New("the session ended before it had answered"), "chi sessions show %s says how far it got", sessionID)
		} else if err != nil {
			return followed{}, err
		}
		queued := false
		for _, e := range events {
			if result, done := ends(e, inputID); done {
				return followed{SessionID: sessionID, Status: result.Status, Answer: result.Answer, Error: result.Error}, nil
			}
			switch e := e.(type) {
			case event.Question:
				pending, queued = &e, true
			case event.QuestionEnd:
				pending = nil
			case event.Queued:
				queued = queued || e.InputID == inputID
			case event.TurnEnd, event.CommandEnd:
			default:
				if line := view.Line(e); line != "" {
					fmt.Fprintln(w.stderr, line)
				}
			}
		}
		if queued && pending != nil && pending.Waits {
			return followed{SessionID: sessionID, Status: "question", Question: pending}, nil
		}
	}
}

func ends(e event.Event, inputID string) (event.Result, bool) {
	switch e := e.(type) {
	case event.InputEnd:
		return e.Result, inputID == "" || e.InputID == inputID
	case event.TurnEnd:
		return e.Result, inputID == ""
	}
	return event.Result{}, false
}

func (w workspace) writeFollowed(report followed, asJSON bool) (err error) {
	switch answer := strings.TrimRight(plain.Clean(report.Answer), "\n"); {
	case asJSON:
		err = writeJSON(w.stdout, report)
	case report.Status == "accepted":
		_, err = fmt.Fprintln(w.stdout, report.SessionID)
	case report.Question != nil:
		_, err = fmt.Fprintln(w.stdout, textview.Question(*report.Question))
		fmt.Fprintf(w.stderr, "chi: the session waits for an answer\nhint: chi answer %s NUMBER --wait\n", report.SessionID)
	case report.Status == event.OK && answer != "":
		_, err = fmt.Fprintln(w.stdout, answer)
	}
	switch {
	case err != nil:
		return err
	case report.Question != nil:
		return exitStatus(exitQuestion)
	case report.Error != "":
		return errors.New(report.Error)
	}
	return nil
}
