package sessionscmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/terminal"
	"chi/engine/checkpoint"
	"chi/engine/config"
	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/link"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
)

// A history is a session's changes to files: a live session's through its socket, or a stored one's.
type history interface {
	Diff(ctx context.Context, last bool) (checkpoint.Diff, error)
	Undo(context.Context) (checkpoint.Report, error)
	Redo(context.Context) (checkpoint.Report, error)
}

func diffCommand() cli.Command {
	return cli.Command{
		Name: "diff", Operands: "ID", Summary: "Print what a session changed in files, as a patch.",
		Setup: func(flags *pflag.FlagSet) cli.Action {
			last := flags.Bool("last", false, "only the latest turn that changed files")
			return cli.WithJSON(func(ctx context.Context, w cli.Workspace, operands []string, asJSON bool) error {
				return withHistory(ctx, w, operands[0], func(h history) error {
					diff, err := h.Diff(ctx, *last)
					if err != nil {
						return err
					}
					return writeDiff(w, diff, asJSON)
				})
			})(flags)
		},
	}
}

// writeDiff gives a pipe or a file the exact patch, and nothing else.
func writeDiff(w cli.Workspace, diff checkpoint.Diff, asJSON bool) (err error) {
	switch {
	case asJSON:
		err = cli.WriteJSON(w.Stdout, diff)
	case terminal.Is(w.Stdout):
		_, err = fmt.Fprintln(w.Stdout, diff.Text())
	case len(diff.Files) == 0:
		fmt.Fprintln(w.Stderr, diff.Text())
	default:
		_, err = io.WriteString(w.Stdout, diff.Patch())
	}
	return err
}

func restoreCommand(name, summary string, restore func(history, context.Context) (checkpoint.Report, error)) cli.Command {
	return cli.Command{
		Name: name, Operands: "ID", Summary: summary,
		Details: "The exit status is 1 if a file had to be left alone.",
		Setup: cli.WithJSON(func(ctx context.Context, w cli.Workspace, operands []string, asJSON bool) error {
			return withHistory(ctx, w, operands[0], func(h history) error {
				report, err := restore(h, ctx)
				if err != nil {
					return err
				}
				if asJSON {
					err = cli.WriteJSON(w.Stdout, report)
				} else {
					_, err = fmt.Fprintln(w.Stdout, plain.Clean(report.Text()))
				}
				if err == nil && slices.ContainsFunc(report.Files, func(file checkpoint.Outcome) bool { return file.Result == checkpoint.LeftAlone }) {
					return cli.ExitStatus(cli.ExitFailure)
				}
				return err
			})
		}),
	}
}

// withHistory lends use the history of the session that prefix names. It needs no model, and runs no bundle.
func withHistory(ctx context.Context, w cli.Workspace, prefix string, use func(history) error) error {
	id, err := store.Find(w.Dirs.Sessions(), prefix)
	if err != nil {
		return err
	}
	if summary := store.Summarise(w.Dirs.Sessions(), id); summary.Kind == store.Delegate {
		return hint.With(fmt.Errorf("session %s is a delegate, whose changes are part of its parent's turn", id), "name its parent, %s", summary.Parent)
	}
	client, err := link.Dial(ctx, w.Dirs.Sessions(), id)
	if err == nil {
		defer client.Close()
		return use(client)
	} else if !errors.Is(err, link.ErrNotLive) {
		return err
	}

	log, past, err := store.Open(w.Dirs.Sessions(), id)
	if err != nil {
		return err
	}
	warn := func(err error) { fmt.Fprintln(w.Stderr, "chi: warning:", plain.Clean(hint.Text(err))) }
	talk := conversation.New(&conversation.Stored{Log: log, History: past}, conversation.Options{
		Now: w.Now, Warn: warn, Told: func([]string) {}, Retold: func(_, _ []string) {}, Rewound: func(event.Rewound) {}, Spent: func(model.Usage) {},
	})
	recorder := checkpoint.New(checkpoint.Options{
		SessionID: id, Dirs: w.Dirs, Project: config.FindProject(past.Cwd), Config: w.Config.Checkpoints, Now: w.Now, Warn: warn,
	})
	err = use(checkpoint.History{Recorder: recorder, Log: talk})
	recorder.Close()
	if closed := log.Close(); err == nil {
		return closed
	}
	return err
}
