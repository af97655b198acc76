package checkpoint

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/task"
)

// A project is a working folder with one session's Recorder.
type project struct {
	testing.TB
	History
	root     string
	options  Options
	tasks    *taskList
	warnings []string
}

type taskList []task.Task

func (l *taskList) List(string) []task.Task { return *l }

func (l *taskList) set(status task.Status) {
	*l = taskList{{State: task.State{Outcome: task.Outcome{Status: status}}}}
}

func newProject(tb testing.TB, setup string) *project {
	tb.Helper()
	top := fspath.Resolve(tb.TempDir())
	p := &project{TB: tb, root: top + "/work", tasks: new(taskList)}
	p.options = Options{
		Dirs:   config.Dirs{Home: top + "/home", Config: top + "/home/.config/chi", State: top + "/home/state"},
		Config: config.Default().Checkpoints, Now: time.Now, Warn: func(err error) { p.warnings = append(p.warnings, hint.Text(err)) },
	}
	p.check(os.Mkdir(p.root, 0o755))
	p.sh(setup)
	p.options.Project = config.FindProjectWithin(p.root, top)
	p.open("first")
	return p
}

// open takes up a session as a new process would, and leaves the old Recorder as a crash would.
func (p *project) open(id string) {
	if old := p.Recorder; old != nil {
		old.mu.Lock()
		old.recording = false
		old.mu.Unlock()
	}
	p.options.SessionID = id
	p.check(os.MkdirAll(filepath.Dir(p.options.dir()), 0o700))
	p.Recorder = New(p.options)
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) sh(script string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = p.root, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.options.Dirs.Home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// command runs script as a call of the running turn.
func (p *project) command(script string) {
	p.Helper()
	defer p.Recorder.Project(p.Context(), p.tasks)()
	p.sh(script)
}

func (p *project) during(work func()) *event.Changed {
	p.Recorder.Begin("work", "")
	defer p.Recorder.End()
	work()
	return p.Recorder.Changed()
}

// turn runs a turn of one command.
func (p *project) turn(script string) {
	p.Helper()
	p.during(func() { p.command(script) })
}

func (p *project) do(action func(context.Context) (Report, error)) string {
	p.Helper()
	report, err := action(p.Context())
	p.check(err)
	return report.Text()
}

func (p *project) undo() string { p.Helper(); return p.do(p.Undo) }
func (p *project) redo()        { p.Helper(); p.do(p.Redo) }

// files describes all that is in the project but its own .git: each mode, and each byte.
func (p *project) files() map[string]string {
	all := map[string]string{}
	p.check(filepath.Walk(p.root, func(path string, info fs.FileInfo, err error) error {
		if path == p.root+"/.git" {
			return fs.SkipDir
		} else if err != nil {
			return err
		}
		contents, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			p.check(err)
			contents = string(data)
		}
		all[path[len(p.root):]] = fmt.Sprintf("%v %q", info.Mode(), contents)
		return nil
	}))
	return all
}

func (p *project) wantFiles(want map[string]string) {
	p.Helper()
	got, either := p.files(), maps.Clone(want)
	maps.Copy(either, got)
	for _, path := range slices.Sorted(maps.Keys(either)) {
		if got[path] != want[path] {
			p.Errorf("%q is %.100s, want %.100s", path, got[path], want[path])
		}
	}
	if p.Failed() {
		p.FailNow()
	}
}

func (p *project) want(script, want string) {
	p.Helper()
	if got := p.sh(script); got != want {
		p.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (p *project) wantIn(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.Errorf("want %q in:\n%s", part, text)
		}
	}
}
