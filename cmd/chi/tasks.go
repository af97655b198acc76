package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/engine"
	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/store"
	"chi/engine/task"
)

func tasksCommand() command {
	return command{
		name:    "tasks",
		summary: "List background tasks, read their output, and kill them.",
		details: "These work whether or not the task's session is live. ID is a task's id, or the name of one that list shows.",
		subcommands: []command{
			{
				name: "list", summary: "List this project's tasks; inside a session's own command, that session's.",
				setup: func(flags *pflag.FlagSet) action {
					session := flags.String("session", "", "list only those of the session whose id starts with `ID`")
					all := flags.Bool("all", false, "list every project's")
					return withJSON(func(w workspace, _ context.Context, _ []string, asJSON bool) error {
						return w.writeTasks(*session, *all, asJSON)
					})(flags)
				},
			},
			{
				name: "logs", operands: "ID", summary: "Print a task's output.",
				setup: func(flags *pflag.FlagSet) action {
					follow := flags.BoolP("follow", "f", false, "go on printing until the task ends")
					return withTask(func(w workspace, ctx context.Context, found task.Task) error {
						return task.WriteOutput(ctx, w.stdout, found, *follow)
					})
				},
			},
			{
				name: "kill", operands: "ID", summary: "Stop a task, and all that it started.",
				setup: func(*pflag.FlagSet) action { return withTask(workspace.killTask) },
			},
		},
	}
}

// listTasks warns of the records that cannot be read, and returns the others.
func (w workspace) listTasks(session string, all bool) (tasks []task.Task, err error) {
	var problems []error
	sessions := w.dirs.Sessions()
	if session == "" && !all {
		session = w.env.Get(config.SessionVariable)
	}
	if session == "" {
		tasks, problems = task.ListAll(sessions, w.now())
	} else if session, err = store.Find(sessions, session); err == nil {
		tasks, problems = task.List(filepath.Join(sessions, session), w.now())
	}
	for _, problem := range problems {
		w.warn(hint.Text(problem))
	}
	if session == "" && !all {
		project, projects := w.project.Key(), map[string]string{}
		tasks = slices.DeleteFunc(tasks, func(t task.Task) bool {
			if _, known := projects[t.Session()]; !known {
				projects[t.Session()] = store.Summarise(sessions, t.Session()).Project
			}
			return projects[t.Session()] != project
		})
	}
	return tasks, err
}

func (w workspace) writeTasks(session string, all, asJSON bool) error {
	if all && session != "" {
		return usagef("give --session ID or --all, not both")
	}
	tasks, err := w.listTasks(session, all)
	if err != nil {
		return err
	}
	if asJSON {
		type listed struct {
			task.Task
			SessionID string `json:"session_id"`
		}
		list := []listed{}
		for _, t := range tasks {
			list = append(list, listed{t, t.Session()})
		}
		return writeJSON(w.stdout, list)
	}
	if len(tasks) == 0 {
		_, err := fmt.Fprintln(w.stdout, "There are no tasks here.")
		return err
	}
	table := newTable(w.stdout)
	fmt.Fprintln(table, "ID\tSESSION\tTASK\tCOMMAND")
	for _, t := range tasks {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.ID, t.Session(), task.Line(t), plain.Line(cmp.Or(t.Command, strings.Join(t.Argv, " ")), 60))
	}
	return table.Flush()
}

// withTask finds a task among those that list shows, or else by its id anywhere.
func withTask(do func(workspace, context.Context, task.Task) error) action {
	return inWorkspace(func(w workspace, ctx context.Context, operands []string) error {
		near, _ := w.listTasks("", false)
		found, err := task.Find(near, operands[0])
		if err != nil {
			all, _ := task.ListAll(w.dirs.Sessions(), w.now())
			index := slices.IndexFunc(all, func(t task.Task) bool { return t.ID == operands[0] })
			if index < 0 {
				return err
			}
			found = all[index]
		}
		return do(w, ctx, found)
	})
}

func (w workspace) killTask(ctx context.Context, found task.Task) error {
	ended, err := task.Kill(ctx, found, w.now())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w.stdout, task.Line(ended))
	return err
}

// killTasksOnQuit starts on a session's tasks as soon as ctx ends, so that their
// grace runs beside that of the command which the session is still stopping.
func killTasksOnQuit(ctx context.Context, session *engine.Session) (stop func() bool) {
	return context.AfterFunc(ctx, func() { session.Tasks().Shutdown() })
}
