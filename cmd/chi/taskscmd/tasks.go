// Package taskscmd is chi tasks: background tasks, seen from outside their session.
package taskscmd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/engine/config"
	"chi/engine/plain"
	"chi/engine/store"
	"chi/engine/task"
)

// Command is chi tasks.
func Command() cli.Command {
	return cli.Command{
		Name:    "tasks",
		Summary: "List background tasks, read their output, and kill them.",
		Details: "These work whether or not the task's session is live. ID is a task's id, or the name of one that list shows.",
		Subcommands: []cli.Command{
			{
				Name: "list", Summary: "List this project's tasks; inside a session's own command, that session's.",
				Setup: func(flags *pflag.FlagSet) cli.Action {
					session := flags.String("session", "", "list only those of the session whose id starts with `ID`")
					all := flags.Bool("all", false, "list every project's")
					return cli.WithJSON(func(_ context.Context, w cli.Workspace, _ []string, asJSON bool) error {
						return writeTasks(w, *session, *all, asJSON)
					})(flags)
				},
			},
			{
				Name: "logs", Operands: "ID", Summary: "Print a task's output.",
				Setup: func(flags *pflag.FlagSet) cli.Action {
					follow := flags.BoolP("follow", "f", false, "go on printing until the task ends")
					return withTask(func(ctx context.Context, w cli.Workspace, found task.Task) error {
						return task.WriteOutput(ctx, w.Stdout, found, *follow)
					})
				},
			},
			{
				Name: "kill", Operands: "ID", Summary: "Stop a task, and all that it started.",
				Setup: func(*pflag.FlagSet) cli.Action { return withTask(killTask) },
			},
		},
	}
}

// listTasks warns of the records that cannot be read, and returns the others.
func listTasks(w cli.Workspace, session string, all bool) (tasks []task.Task, err error) {
	var problems []error
	sessionsDir := w.Dirs.Sessions()
	if session == "" && !all {
		session = w.Env.Get(config.SessionVariable)
	}
	if session == "" {
		tasks, problems = task.ListAll(sessionsDir, w.Now())
	} else if session, err = store.Find(sessionsDir, session); err == nil {
		tasks, problems = task.List(filepath.Join(sessionsDir, session), w.Now())
	}
	for _, problem := range problems {
		w.Warn(problem)
	}
	if session == "" && !all {
		project, projects := w.Project.Key(), map[string]string{}
		tasks = slices.DeleteFunc(tasks, func(t task.Task) bool {
			if _, known := projects[t.Session()]; !known {
				projects[t.Session()] = store.Summarise(sessionsDir, t.Session()).Project
			}
			return projects[t.Session()] != project
		})
	}
	return tasks, err
}

func writeTasks(w cli.Workspace, session string, all, asJSON bool) error {
	if all && session != "" {
		return cli.Usagef("give --session ID or --all, not both")
	}
	tasks, err := listTasks(w, session, all)
	if err != nil {
		return err
	}
	if asJSON {
		type row struct {
			task.Task
			SessionID string `json:"session_id"`
		}
		list := []row{}
		for _, t := range tasks {
			list = append(list, row{t, t.Session()})
		}
		return cli.WriteJSON(w.Stdout, list)
	}
	if len(tasks) == 0 {
		_, err := fmt.Fprintln(w.Stdout, "There are no tasks here.")
		return err
	}
	table := cli.NewTable(w.Stdout)
	fmt.Fprintln(table, "ID\tSESSION\tTASK\tCOMMAND")
	for _, t := range tasks {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.ID, t.Session(), task.Line(t), plain.Line(cmp.Or(t.Command, strings.Join(t.Argv, " ")), 60))
	}
	return table.Flush()
}

// withTask finds a task among those that list shows, or else by its id anywhere.
func withTask(do func(context.Context, cli.Workspace, task.Task) error) cli.Action {
	return cli.InWorkspace(func(ctx context.Context, w cli.Workspace, operands []string) error {
		near, _ := listTasks(w, "", false)
		found, err := task.Find(near, operands[0])
		if err != nil {
			all, _ := task.ListAll(w.Dirs.Sessions(), w.Now())
			index := slices.IndexFunc(all, func(t task.Task) bool { return t.ID == operands[0] })
			if index < 0 {
				return err
			}
			found = all[index]
		}
		return do(ctx, w, found)
	})
}

func killTask(ctx context.Context, w cli.Workspace, found task.Task) error {
	ended, err := task.Kill(ctx, found, w.Now())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w.Stdout, task.Line(ended))
	return err
}
