package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/engine/hint"
	"chi/engine/link"
	"chi/engine/plain"
	"chi/engine/store"
	"chi/engine/task"
)

func sessionsCommand() command {
	return command{
		name:    "sessions",
		summary: "List, show, stop and delete sessions.",
		details: "ID is a session's id, or any prefix that only it has.",
		subcommands: []command{
			{
				name: "list", summary: "List this project's sessions, latest first.",
				setup: func(flags *pflag.FlagSet) action {
					all := flags.Bool("all", false, "list every project's, with delegates and sessions that have no message")
					return withJSON(func(w workspace, _ context.Context, _ []string, asJSON bool) error {
						return w.writeSessions(*all, asJSON)
					})(flags)
				},
			},
			{name: "show", operands: "ID", summary: "Print all that a session's log holds.", setup: withJSON(workspace.showSession)},
			{
				name: "stop", operands: "ID", summary: "Cancel what a live session is doing, and end it. It can be resumed.",
				setup: withoutFlags(workspace.stopSession),
			},
			{
				name: "delete", operands: "ID", summary: "Delete a session that is not live, and its delegates.",
				setup: withoutFlags(workspace.deleteSession),
			},
		},
	}
}

// listSessions also deletes the scratch sessions that a crash has left.
func (w workspace) listSessions(all bool) ([]store.Summary, error) {
	sessions, err := store.List(w.dirs.Sessions())
	project := w.project.Key()
	return slices.DeleteFunc(sessions, func(s store.Summary) bool {
		if s.Scratch && !s.Live {
			return w.removeSession(s.ID) == nil
		}
		return !all && (s.Project != project || s.Kind == store.Delegate || s.Title == "" && !s.Live)
	}), err
}

func (w workspace) writeSessions(all, asJSON bool) error {
	sessions, err := w.listSessions(all)
	switch {
	case err != nil:
		return err
	case asJSON:
		return writeJSON(w.stdout, append([]store.Summary{}, sessions...))
	case len(sessions) == 0:
		_, err = fmt.Fprintln(w.stdout, "There are no sessions here.")
		return err
	}
	var text strings.Builder // one write, however many there are
	table := newTable(&text)
	fmt.Fprintln(table, "ID\tUPDATED\tSTATE\tFOLDER\tTITLE")
	for _, s := range sessions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", plain.Line(s.ID, 64), s.Updated.Local().Format("2006-01-02 15:04"),
			describeState(s), plain.Line(w.abbreviate(s.Cwd), 200), plain.Line(s.Title, 60))
	}
	_ = table.Flush()
	_, err = fmt.Fprint(w.stdout, text.String())
	return err
}

func describeState(s store.Summary) string {
	words := []string{"stored"}
	if s.Live {
		words[0] = "live"
	}
	if s.Kind != "" {
		words = append(words, plain.Line(string(s.Kind), 20))
	}
	if s.Scratch {
		words = append(words, "scratch")
	}
	return strings.Join(words, ",")
}

func (w workspace) abbreviate(path string) string {
	if rest, inHome := strings.CutPrefix(path+"/", w.dirs.Home+"/"); inHome && w.dirs.Home != "" {
		return strings.TrimSuffix("~/"+rest, "/")
	}
	return path
}

func (w workspace) stopSession(ctx context.Context, operands []string) error {
	id, err := store.Find(w.dirs.Sessions(), operands[0])
	if err != nil {
		return err
	}
	client, err := link.Dial(ctx, w.dirs.Sessions(), id)
	if errors.Is(err, link.ErrNotLive) {
		_, err = fmt.Fprintf(w.stdout, "Session %s is not live.\n", id)
		return err
	} else if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Stop(ctx); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w.stdout, "Stopped session %s.\n", id)
	return err
}

func (w workspace) deleteSession(_ context.Context, operands []string) error {
	id, err := store.Find(w.dirs.Sessions(), operands[0])
	if err == nil {
		err = w.removeSession(id)
	}
	if errors.Is(err, store.ErrLive) {
		return hint.With(err, "end it first, with chi sessions stop %s", id)
	} else if err != nil {
		return err
	}
	sessions, err := store.List(w.dirs.Sessions())
	for gone := []string{id}; len(gone) > 0; gone = gone[1:] {
		for _, s := range sessions {
			if s.Kind == store.Delegate && s.Parent == gone[0] {
				gone, err = append(gone, s.ID), cmp.Or(err, w.removeSession(s.ID))
			}
		}
	}
	fmt.Fprintf(w.stdout, "Deleted session %s.\n", id)
	return err
}

// removeSession deletes a session that is not live. Its tasks go first, as nothing could reach them afterwards.
func (w workspace) removeSession(id string) error {
	if !store.IsLive(w.dirs.Sessions(), id) {
		if err := task.Shutdown(context.Background(), filepath.Join(w.dirs.Sessions(), id)); err != nil {
			return err
		}
	}
	return store.Delete(w.dirs.Sessions(), id)
}
