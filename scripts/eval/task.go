package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"chi/engine/disk"
)

//go:embed tasks/*.txtar
var taskFiles embed.FS

// A task is a txtar file. Its comment is the prompt, and its files are a repository's one commit, tagged start.
// Those named with @ are shell scripts, which run in the repository and which the agent never sees:
//
//	@setup     makes uncommitted changes, if there are any
//	@check     succeeds if the task is done; $ANSWER is a file that holds the agent's last words
//	@solution  does the task and prints the answer, to verify the check
type task struct {
	name, prompt string
	files        map[string]string
	scripts      map[string]string
}

// prelude is for every script. unchanged [PATH...] succeeds if the files are as they were at the start.
const prelude = `unchanged() { git diff --quiet start -- "$@"; }` + "\n"

// loadTasks returns the tasks with those names, or all.
func loadTasks(names []string) ([]task, error) {
	paths, err := fs.Glob(taskFiles, "tasks/*.txtar")
	if err != nil {
		return nil, err
	}
	var tasks []task
	var known []string
	for _, file := range paths {
		data, err := taskFiles.ReadFile(file)
		if err != nil {
			return nil, err
		}
		t := parseTask(strings.TrimSuffix(path.Base(file), ".txtar"), data)
		if known = append(known, t.name); len(names) == 0 || slices.Contains(names, t.name) {
			tasks = append(tasks, t)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no task %q; the tasks are %s", name, strings.Join(known, ", "))
		}
	}
	return tasks, nil
}

func parseTask(name string, data []byte) task {
	archive := txtar.Parse(data)
	t := task{name: name, prompt: strings.TrimSpace(string(archive.Comment)), files: map[string]string{}, scripts: map[string]string{}}
	for _, file := range archive.Files {
		if script, ok := strings.CutPrefix(file.Name, "@"); ok {
			t.scripts[script] = string(file.Data)
		} else {
			t.files["work/"+file.Name] = string(file.Data)
		}
	}
	return t
}

// A scratch is a new user's home, and the repository of one task. Every task gets
// the same paths, so that the server's cache of the system prompt serves them all.
type scratch struct {
	root string
	env  []string
}

// newScratch puts chi on PATH, and passes on the variables in keep and no others.
func newScratch(root, chi string, keep ...string) scratch {
	env := []string{"HOME=" + root + "/home", "TMPDIR=" + root + "/tmp", "PATH=" + filepath.Dir(chi) + ":" + os.Getenv("PATH")}
	for _, name := range keep {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return scratch{root, env}
}

// prepare removes all that the last task left, and sets t up.
func (s scratch) prepare(ctx context.Context, t task) error {
	if err := errors.Join(os.RemoveAll(s.root), os.MkdirAll(s.root+"/tmp", disk.DirMode), s.write(t.files)); err != nil {
		return err
	}
	_, err := s.sh(ctx, `set -e; mkdir "$HOME"; git config --global user.name eval; git config --global user.email eval@example.com
		git init -q -b main; git add .; git commit -qm Start; git tag start`+"\n"+t.scripts["setup"])
	return err
}

func (s scratch) write(files map[string]string) error {
	for name, text := range files {
		file := filepath.Join(s.root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), disk.DirMode), os.WriteFile(file, []byte(text), disk.FileMode)); err != nil {
			return err
		}
	}
	return nil
}

// verify makes sure that the check of t fails until the task is done, and passes once it is.
func (s scratch) verify(ctx context.Context, t task) error {
	if err := s.prepare(ctx, t); err != nil {
		return err
	}
	if passed, err := s.passes(ctx, t, "Done."); passed || err != nil {
		return cmp.Or(err, errors.New("its check passes though nothing was done"))
	}
	answer, err := s.sh(ctx, t.scripts["solution"])
	if err != nil {
		return err
	}
	if passed, err := s.passes(ctx, t, answer); !passed {
		return cmp.Or(err, errors.New("its check fails on its solution"))
	}
	return nil
}

// passes runs the check of t.
func (s scratch) passes(ctx context.Context, t task, answer string) (bool, error) {
	if err := s.write(map[string]string{"answer": answer}); err != nil {
		return false, err
	}
	_, err := s.sh(ctx, "ANSWER=../answer\n"+t.scripts["check"])
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return false, ctx.Err()
	}
	return err == nil, err
}

func (s scratch) sh(ctx context.Context, script string) (string, error) {
	output, err := s.command(ctx, "sh", "-c", prelude+script).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return string(output), nil
}

func (s scratch) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.root+"/work", s.env
	return cmd
}
