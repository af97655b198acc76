package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/source"
	"chi/engine/store"
)

// A contextTarget is whose sources a command means: a session's, or with no session the project's.
type contextTarget struct {
	workspace
	session string
}

// inTarget declares --session and --project, and makes an action of a contextTarget's method.
func inTarget(flags *pflag.FlagSet, do func(contextTarget, context.Context, []string) error) action {
	session := flags.String("session", "", "the session whose id starts with `ID`")
	project := flags.Bool("project", false, "this project, for all its sessions and worktrees")
	return inWorkspace(func(w workspace, ctx context.Context, operands []string) error {
		prefix := cmp.Or(*session, w.env.Get(config.SessionVariable))
		switch {
		case *project && *session != "":
			return usagef("give --session ID or --project, not both")
		case *project:
			return do(contextTarget{workspace: w}, ctx, operands)
		case prefix == "":
			return hint.With(usagef("whose context is meant?"), "add --session ID or --project")
		}
		id, err := store.Find(w.dirs.Sessions(), prefix)
		if err != nil {
			return err
		}
		if cwd := store.Summarise(w.dirs.Sessions(), id).Cwd; cwd != "" {
			w.project = config.FindProject(cwd)
		}
		return do(contextTarget{w, id}, ctx, operands)
	})
}

func (t contextTarget) String() string {
	if t.session == "" {
		return "this project"
	}
	return "session " + t.session
}

func (t contextTarget) view() source.View { return source.SessionView(t.dirs, t.project, t.session) }

// commandDir is where a new source's command runs: here, unless that is outside the session's project.
func (t contextTarget) commandDir() string {
	if here := fspath.Resolve(t.cwd); fspath.Within(t.project.Root(), here) {
		return here
	}
	return t.project.Cwd
}

// store is where a new source goes.
func (t contextTarget) store() source.Store {
	if t.session == "" {
		return source.ProjectStore(t.dirs, t.project)
	}
	return source.SessionStore(t.dirs, t.session)
}

// find looks as the session does: among its own sources, then the project's.
func (t contextTarget) find(name string) (source.Source, error) {
	if t.session == "" {
		return t.store().Find(name)
	}
	return t.view().Find(name)
}

func (t contextTarget) list() ([]source.Source, error) {
	if t.session == "" {
		return t.store().List()
	}
	return t.view().List()
}

func contextListCommand() command {
	return command{
		name: "ls", summary: "List the sources: a session's own, and then the project's.",
		setup: func(flags *pflag.FlagSet) action {
			asJSON := flags.Bool("json", false, "print JSON")
			return inTarget(flags, func(t contextTarget, _ context.Context, _ []string) error { return t.writeList(*asJSON) })
		},
	}
}

func (t contextTarget) writeList(asJSON bool) error {
	sources, err := t.list()
	if err != nil {
		return err
	}
	listed := []source.Description{}
	for _, s := range sources {
		listed = append(listed, s.Describe())
	}
	switch {
	case asJSON:
		return writeJSON(t.stdout, listed)
	case len(sources) == 0:
		_, err = fmt.Fprintf(t.stdout, "No context is attached to %s.\n", t)
		return err
	}
	table := newTable(t.stdout)
	fmt.Fprintln(table, "NAME\tSCOPE\tFROM\tADDED BY\tSTATE")
	for _, s := range sources {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.Name, s.Scope(), s.Origin(), plain.Line(s.AddedBy, 60), s.Condition(t.now()))
	}
	return table.Flush()
}
