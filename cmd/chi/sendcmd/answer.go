package sendcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/terminal"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/link"
	"chi/engine/store"
)

type answerFlags struct {
	text       string
	question   int
	wait, json bool
}

// AnswerCommand is chi answer.
func AnswerCommand() cli.Command {
	return cli.Command{
		Name: "answer", Operands: "ID [ANSWER...]",
		Summary: "Answer the question that a session waits on.",
		Details: `ANSWER is an option's number or text, several numbers such as 1,3 where the question takes them, or free text.
For an approval it may also be allow, once, session, repo, rule or deny; other text denies, with that reason.
With no ANSWER, chi asks on the terminal, or prints the question and exits 3. An answer from no terminal,
or from a session's own command, is a parent agent's: it may deny an approval, but not allow it.`,
		Setup: func(flags *pflag.FlagSet) cli.Action {
			f := &answerFlags{}
			flags.StringVarP(&f.text, "message", "m", "", "answer with the free `TEXT`, even if it reads like an option")
			flags.IntVar(&f.question, "question", 0, "answer only if the open question has the id `N`")
			flags.BoolVar(&f.wait, "wait", false, "then wait for the turn's answer, as chi send --wait does")
			flags.BoolVar(&f.json, "json", false, "print one JSON object")
			return cli.InWorkspace(func(ctx context.Context, w cli.Workspace, operands []string) error {
				return answer(ctx, w, operands, f)
			})
		},
	}
}

func answer(ctx context.Context, w cli.Workspace, operands []string, f *answerFlags) error {
	id, err := store.Find(w.Dirs.Sessions(), operands[0])
	if err != nil {
		return err
	}
	client, err := link.Dial(ctx, w.Dirs.Sessions(), id)
	if errors.Is(err, link.ErrNotLive) {
		return fmt.Errorf("%w, so it has no question", err)
	} else if err != nil {
		return err
	}
	defer client.Close()
	question := openQuestion(client)
	switch {
	case question == nil:
		return fmt.Errorf("session %s has no question open", id)
	case f.question != 0 && f.question != question.ID:
		return hint.With(fmt.Errorf("session %s has no such question open", id), "chi answer %s shows the one that is", id)
	}

	answer, given, err := readAnswer(ctx, w, *question, strings.Join(operands[1:], " "), f.text)
	if err != nil {
		return err
	} else if !given {
		return writeFollowed(w, followed{SessionID: id, Status: "question", Question: question}, f.json)
	}
	answer.Parent = w.Origin() != event.FromUser
	if err := client.Answer(ctx, question.ID, answer); err != nil {
		return err
	}
	report := followed{SessionID: id, Status: "accepted"}
	if inputID, working := currentWork(client.Snapshot); f.wait && working {
		if report, err = follow(ctx, w, client, id, inputID, nil); err != nil {
			return err
		}
	}
	if report.Status == "accepted" && !f.json {
		return nil
	}
	return writeFollowed(w, report, f.json)
}

// readAnswer takes the answer from the command line, or else from the terminal, if there is one.
func readAnswer(ctx context.Context, w cli.Workspace, question event.Question, words, text string) (answer event.Answer, given bool, err error) {
	if words == "" && text == "" {
		tty := terminal.Open(w.Stdin, w.Stderr)
		if tty == nil {
			return answer, false, nil
		}
		defer tty.Close()
		return tty.Ask(ctx, question), true, ctx.Err()
	}
	if words == "" {
		return event.Answer{Freeform: text}, true, nil
	}
	answer, valid := terminal.Interpret(question, words)
	switch denies := question.Approval != nil && slices.Equal(answer.Selected, []int{len(question.Options) - 1}); {
	case !valid:
		return answer, false, hint.With(cli.Usagef("%q is not one of the question's %d options", words, len(question.Options)), "chi answer ID, with no answer, shows them")
	case text != "" && !denies:
		return answer, false, cli.Usagef("give an option or -m, not both; only deny takes a reason")
	case text != "":
		answer.Freeform = text
	}
	return answer, true, nil
}

// currentWork returns the input of a snapshot's running turn, which is "" if the
// turn has none, or else the first input that is not done.
func currentWork(snapshot []event.Event) (inputID string, working bool) {
	for _, e := range slices.Backward(snapshot) {
		switch e := e.(type) {
		case event.Queued:
			inputID, working = e.InputID, true
		case event.TurnStart:
			return e.InputID, true
		case event.TurnEnd:
			return inputID, working
		}
	}
	return inputID, working
}
