package task

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/proc"
)

func TestAnotherProcessFollowsAndKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, gate := open(t, dir), newFifo(t, dir, "gate")
	s.call("async_run", `{"name":"dev","command":"echo one; printf '\\033[3'; read <gate; printf '1mtwo\\nthree'; sleep 600"}`)
	task := listed(t, dir, "dev")
	if task.Status != Running || task.Session() != "s1" {
		t.Errorf("task = %+v", task)
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(WriteOutput(t.Context(), writer, task, true)) }()
	lines := bufio.NewReader(reader)
	expect := func(want string) {
		if got, _ := lines.ReadString('\n'); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("one\n")
	gate.release(t)
	expect("two\n")
	killed, err := Kill(t.Context(), task, time.Now())
	must(t, err)
	expect("three")
	contains(t, Line(killed), "kill user")
	contains(t, s.nextNote().Text, `status="killed"`)
}

// released copies the session folder that release 1 left, and sets the clock to a time soon after.
func released(t *testing.T) (dir string, then func(*Options)) {
	t.Helper()
	dir = t.TempDir()
	must(t, os.CopyFS(testOptions(dir).Dir, os.DirFS("testdata/format1")))
	tasks, _ := loadAll(testOptions(dir).Dir)
	now := tasks[0].Created.Add(time.Hour)
	return dir, func(o *Options) { o.Now = func() time.Time { return now } }
}

func TestTasksOfFormat1StillLoad(t *testing.T) {
	t.Parallel()
	dir, then := released(t)
	s := open(t, dir, then)
	contains(t, Line(s.await("server")), "· lost")
	build, excerpt, err := s.Logs("", "build", Part{})
	must(t, err)
	public, _ := json.Marshal(build)
	contains(t, string(public), `"name":"build"`, `"task_timeout_ms":60000,"notify":true,"wake":false`, `"status":"failed","exit_code":7,"watch_result":"unmet"`, `"last_line":"compiled"`)
	if s.Close(); excerpt.Text != "compiled\n" || len(s.warnings) != 0 || len(s.finished) != 1 {
		t.Errorf("output %q, warnings %q, %d announced", excerpt.Text, s.warnings, len(s.finished))
	}
}

func TestAReusedPidIsNeverSignalled(t *testing.T) {
	t.Parallel()
	stranger, err := proc.Start(proc.Spec{Argv: []string{"sleep", "600"}, Env: testOptions("").Env})
	must(t, err)
	dir, then := released(t)
	f := listed(t, dir, "server").folder()
	r, err := f.load()
	must(t, err)
	r.Leader.Pid = stranger.Pid()
	must(t, f.save(r))
	_, err = Kill(t.Context(), listed(t, dir, "server"), time.Now())
	must(t, err)
	must(t, f.save(r))
	contains(t, open(t, dir, then).call("async_kill", `{"task_id":"server"}`), `"failure_kind":"lost"`)
	if stranger.Kill(); stranger.Wait() != (proc.Exit{Code: -1, Signal: "SIGKILL", Stopped: true}) {
		t.Errorf("the stranger ended as %+v", stranger.Wait())
	}
}

func TestABadRecordIsReportedAndTheOthersLoad(t *testing.T) {
	t.Parallel()
	rewrite := func(old, with string) func(folder, string) error {
		return func(f folder, _ string) error {
			data, _ := os.ReadFile(f.file(recordName))
			return os.WriteFile(f.file(recordName), []byte(strings.Replace(string(data), old, with, 1)), 0o600)
		}
	}
	moveOut := func(name string) func(folder, string) error {
		return func(f folder, outside string) error {
			_ = os.Rename(f.file(name), outside)
			return os.Symlink(outside, f.file(name))
		}
	}
	for name, c := range map[string]struct {
		damage func(f folder, outside string) error
		want   string
	}{
		"not JSON":      {rewrite("{", "\x00"), "is damaged"},
		"status":        {rewrite(`"failed"`, `"gone"`), "status makes no sense"},
		"newer":         {rewrite(`"format": 1`, `"format": 2`), "newer chi"},
		"id":            {rewrite(`"task_id": "`, `"task_id": "../../`), "names another task"},
		"linked output": {moveOut(outputName), "outside the session's folder"},
		"linked record": {moveOut(recordName), "outside the session's folder"},
		"linked socket": {moveOut(socketName), "outside the session's folder"},
		"linked folder": {moveOut("."), "outside the session's folder"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, then := released(t)
			must(t, c.damage(listed(t, dir, "build").folder(), filepath.Join(dir, "outside")))
			s := open(t, dir, then)
			s.Close()
			tasks, problems := List(s.options.Dir, time.Now())
			if len(s.List("")) != 1 || len(s.warnings) != 1 || len(tasks) != 1 || len(problems) != 1 {
				t.Fatalf("tasks %+v, warnings %q, problems %v", s.List(""), s.warnings, problems)
			}
			contains(t, s.warnings[0], c.want)
		})
	}
}

func TestOutputThatBecomesALinkIsNotRead(t *testing.T) {
	t.Parallel()
	dir, then := released(t)
	s, secret := open(t, dir, then), filepath.Join(dir, "secret")
	task := s.await("build")
	must(t, os.WriteFile(secret, []byte("hunter2"), 0o600))
	must(t, os.Remove(task.OutputFile))
	must(t, os.Symlink(secret, task.OutputFile))
	_, _, err := s.Logs("", "build", Part{})
	contains(t, fmt.Sprint(err), "is a link")
	contains(t, s.Pending().Text, "the output cannot be read")
}

func TestOnlyExpiredTasksAreSwept(t *testing.T) {
	t.Parallel()
	dir, _ := released(t)
	sessions, settings := filepath.Join(dir, "sessions"), config.Default().Tasks
	ended := listed(t, dir, "build").Ended
	other := open(t, dir, func(o *Options) { o.Dir = filepath.Join(sessions, "s2") })
	other.start("sleep 600")
	for name, text := range map[string]string{"damaged": "{", "newer": `{"format":2}`} {
		must(t, os.Mkdir(filepath.Join(other.options.Dir, tasksName, name), 0o700))
		must(t, os.WriteFile(filepath.Join(other.options.Dir, tasksName, name, recordName), []byte(text), 0o600))
	}
	leftAt := func(now time.Time) int {
		must(t, Sweep(t.Context(), sessions, settings, now))
		left, _ := filepath.Glob(filepath.Join(sessions, "*", tasksName, "*"))
		return len(left)
	}
	if soon, late := leftAt(ended.Add(-100*settings.Keep())), leftAt(ended.AddDate(100, 0, 0)); soon != 5 || late != 2 {
		t.Errorf("%d were left, and then %d; want all, and then the live and the newer one", soon, late)
	}

	for age, want := range map[time.Duration]bool{settings.Keep(): true, settings.Keep() + time.Second: false} {
		dir, _ := released(t)
		s := open(t, dir, func(o *Options) { o.Now = func() time.Time { return ended.Add(age) } })
		if _, err := Find(s.List(""), "build"); (err == nil) != want {
			t.Errorf("after %v: %v", age, err)
		}
	}
}
