package gitwatch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"chi/engine/fspath"
	"chi/engine/tool"
)

// Wrap returns the tools, each tied to the watch if it runs a command or writes a file.
func (w *Watch) Wrap(tools ...tool.Tool) []tool.Tool {
	wrapped := slices.Clone(tools)
	for i, t := range tools {
		if t.Targets == nil {
			continue
		}
		wrapped[i].Run = func(ctx context.Context, args json.RawMessage) (tool.Result, error) {
			targets, err := t.Targets(ctx, args)
			switch {
			case err != nil:
				return tool.Result{}, err
			case targets.Command != "":
				return w.runCommand(ctx, cause{tool: t.Name, command: targets.Command, args: args}, t.Run)
			case targets.Writes:
				defer w.acceptWritten(targets.Paths)
			}
			return t.Run(ctx, args)
		}
	}
	return wrapped
}

// runCommand reviews before the call, which must not run what is unapproved, and after it.
func (w *Watch) runCommand(ctx context.Context, by cause, run tool.Func) (tool.Result, error) {
	done, err := w.await(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	defer done()
	result, err := run(ctx, by.args)
	if note := w.awaitReview(ctx, by); note != "" {
		result.Text = strings.TrimLeft(strings.TrimSuffix(result.Text, "\n")+"\n[", "\n") + note + "]"
	}
	return result, err
}

// await is Track for a program whose caller will see to its changes. It first settles earlier ones.
func (w *Watch) await(ctx context.Context) (done func(), err error) {
	untrack, err := w.Track()
	if err != nil {
		return nil, err
	}
	w.notes.add(w.awaitReview(ctx, inBackground()))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited++
	return func() {
		w.mu.Lock()
		w.awaited--
		w.mu.Unlock()
		untrack()
	}, nil
}

// acceptWritten takes what a file tool did with the approval of the user.
func (w *Watch) acceptWritten(paths []string) {
	if l := w.ledger(); l == nil || !l.marked() {
		return
	}
	done, err := w.Track()
	if err != nil {
		w.options.Warn(err)
		return
	}
	defer done()
	w.acceptWhere(func(c change) bool {
		return slices.ContainsFunc(paths, func(path string) bool {
			return c.path == fspath.Resolve(fspath.Abs(path, w.options.Project.Cwd, w.options.Dirs.Home)) && w.options.Guarded(c.path)
		})
	})
}

// AsUser runs the user's own command, and accepts what changes meanwhile.
func (w *Watch) AsUser(ctx context.Context, run func()) {
	if l := w.ledger(); l == nil || !l.marked() {
		run()
		return
	}
	done, err := w.await(ctx)
	if err != nil { // the user's command does not depend on the watch
		w.options.Warn(err)
		run()
		return
	}
	defer done()
	run()
	if taken := w.acceptWhere(func(change) bool { return true }); len(taken) > 0 && w.options.Lingering() {
		w.options.Warn(fmt.Errorf("a change to %s was taken for yours, though a task or a daemon runs too", w.ledger().summary(taken)))
	}
}
