package task

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const playChiCommand = "play-chi"

// playChi makes calls of async_run, says so, and waits to be killed.
func playChi(dir string, calls []string) {
	m := Open(testOptions(dir))
	for _, args := range calls {
		if _, err := try(context.Background(), m, "async_run", args); err != nil {
			panic(err)
		}
	}
	fmt.Println("started")
	time.Sleep(time.Minute)
	os.Exit(1)
}

// crashAfter makes the calls in another process, and kills that and its group with signal 9.
func crashAfter(t *testing.T, dir string, calls ...string) {
	t.Helper()
	chi := exec.Command(testOptions(dir).Executable, append([]string{playChiCommand, dir}, calls...)...)
	chi.Stderr, chi.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	stdout, err := chi.StdoutPipe()
	must(t, err)
	must(t, chi.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	must(t, syscall.Kill(-chi.Process.Pid, syscall.SIGKILL))
	_ = chi.Wait()
}

// listed finds a task as `chi tasks` does.
func listed(t *testing.T, dir, name string) Task {
	t.Helper()
	tasks, problems := ListAll(filepath.Join(dir, "sessions"), time.Now())
	task, err := Find(tasks, name)
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	return task
}

// signalSupervisor signals the supervisor of a stubborn task. ended waits for the end of that task's processes.
func signalSupervisor(t *testing.T, alive fifo, signal syscall.Signal) (pid int, ended func()) {
	t.Helper()
	line, ended := alive.held(t)
	pid, err := strconv.Atoi(line)
	must(t, err)
	must(t, syscall.Kill(pid, signal))
	return pid, ended
}

func TestTasksSurviveACrashOfChi(t *testing.T) {
	t.Parallel()
	// The folder is too deep for a socket's address.
	dir := filepath.Join(t.TempDir(), strings.Repeat("deep ", 30))
	must(t, os.Mkdir(dir, 0o700))
	meanwhile, later, watched := newFifo(t, dir, "meanwhile"), newFifo(t, dir, "later"), newFifo(t, dir, "watched")
	crashAfter(t, dir,
		`{"name":"meanwhile","command":"read <meanwhile; echo bye; exit 7"}`,
		`{"name":"later","command":"read <later; exit 8"}`,
		`{"name":"watched","command":"read <watched; echo panic; sleep 600","watch":{"failure_when":[{"output_contains":"panic"}]}}`,
	)
	meanwhile.release(t)
	watched.release(t)
	for _, name := range []string{"meanwhile", "watched"} {
		must(t, WriteOutput(t.Context(), io.Discard, listed(t, dir, name), true))
	}

	s := open(t, dir)
	first := s.nextNote()
	contains(t, first.Text, `name="meanwhile" status="failed" exit_code="7"`, "bye", `kill_kind="watch_failure"`)
	if len(s.Outstanding()) != 1 {
		t.Errorf("outstanding: %+v", s.Outstanding())
	}
	later.release(t)
	contains(t, Line(s.await("later")), "exit 8")
	s.Close()
	if len(s.finished) != 3 {
		t.Errorf("%d ends were announced", len(s.finished))
	}

	// Only the first note reached the log.
	again := open(t, dir)
	again.Told(append(first.Marks, "context:x"))
	if note := again.nextNote(); len(note.Marks) != 1 || !strings.Contains(note.Text, `exit_code="8"`) || again.Pending().Text != "" {
		t.Errorf("note = %+v", note)
	}
	if again.Close(); len(again.finished)+len(again.events) != 0 {
		t.Errorf("announced again: %v", again.events)
	}
}

func TestADelayedTaskStartsAcrossARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	crashAfter(t, dir, `{"name":"later","command":"echo ran","mode":"delayed","delay_ms":400}`)
	task := open(t, dir).await("later")
	if task.Status != Completed || task.LastLine != "ran" || task.Started.Sub(task.Created) < 400*time.Millisecond {
		t.Errorf("task = %+v", task)
	}
}

func TestCloseLeavesTasksRunning(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, gate := open(t, dir), newFifo(t, dir, "gate")
	task := s.start("read <gate")
	s.Close()
	resumed := open(t, dir)
	gate.release(t)
	contains(t, Line(resumed.await(task.ID)), "completed")
}

func TestAnEndThatNobodyHeardOutIsAnnouncedAgain(t *testing.T) {
	t.Parallel()
	dir, hearing := t.TempDir(), make(chan struct{})
	cutShort := open(t, dir, func(o *Options) {
		o.Finished = func(ctx context.Context, _ Task) { close(hearing); <-ctx.Done() }
	})
	cutShort.start("true")
	if <-hearing; cutShort.Idle() {
		t.Error("it is idle while an end is being announced")
	}
	cutShort.Manager.Close()
	Open(testOptions(dir)).Close() // as when chi ends before its bundles have loaded

	for _, want := range []int{1, 0} {
		s := open(t, dir)
		if s.Close(); len(s.finished) != want || !s.Idle() {
			t.Errorf("%d ends were announced, want %d", len(s.finished), want)
		}
	}
}

func TestARunningTaskWithADamagedRecordIsAdopted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	alive := newFifo(t, dir, "alive")
	crashAfter(t, dir, `{"name":"a","command":"`+stubborn+`"}`)
	_, ended := alive.held(t)
	must(t, os.WriteFile(savedAsRunning(t, dir, "a").file(recordName), nil, 0o600))
	s := open(t, dir)
	if killed := s.Shutdown(); len(killed) != 1 || killed[0].Name != "a" {
		t.Fatalf("killed %+v", killed)
	}
	ended()
	s.Close()
	contains(t, strings.Join(s.warnings, ""), "is damaged", "has written it again")
}

func TestALateSupervisorBringsNoDeletedSessionBack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	task := s.start("sleep 600")
	savedAsRunning(t, dir, task.ID)
	must(t, os.RemoveAll(s.options.Dir))
	s.Shutdown()
	if _, err := os.Stat(s.options.Dir); err == nil {
		t.Error("the folder is back")
	}
}

func savedAsRunning(t *testing.T, dir, name string) folder {
	t.Helper()
	f := listed(t, dir, name).folder()
	for r, _ := f.load(); r.Status != Running; r, _ = f.load() {
		time.Sleep(time.Millisecond) // nothing announces a save
	}
	return f
}

func TestATaskIsLostWithItsSupervisor(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, alive := open(t, dir), newFifo(t, dir, "alive")
	s.start(stubborn)
	_, ended := signalSupervisor(t, alive, syscall.SIGKILL)
	contains(t, s.nextNote().Text, `status="failed" failure_kind="lost"`, "exit status is unknown")
	ended()
}

func TestATaskIsLostWithItsSupervisorAndChi(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	alive := newFifo(t, dir, "alive")
	crashAfter(t, dir, `{"name":"a","command":"`+stubborn+`"}`)
	savedAsRunning(t, dir, "a")
	_, ended := signalSupervisor(t, alive, syscall.SIGKILL)
	must(t, WriteOutput(t.Context(), io.Discard, listed(t, dir, "a"), true))
	contains(t, Line(listed(t, dir, "a")), "· lost")
	contains(t, open(t, dir).nextNote().Text, `failure_kind="lost"`)
	ended()
}

func TestATerminatedSupervisorTakesItsTaskAlong(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, alive := open(t, dir), newFifo(t, dir, "alive")
	task := s.start(stubborn)
	_, ended := signalSupervisor(t, alive, syscall.SIGTERM)
	contains(t, Line(s.await(task.ID)), "kill shutdown")
	ended()
}

func TestASuspendedSupervisorIsNotLostAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, alive := open(t, dir), newFifo(t, dir, "alive")
	task := s.start(stubborn)
	pid, ended := signalSupervisor(t, alive, syscall.SIGSTOP)
	if left := s.Shutdown(); len(left) != 1 || left[0].Finished() {
		t.Errorf("left = %+v", left)
	}
	s.Close()
	resumed := open(t, dir)
	must(t, syscall.Kill(pid, syscall.SIGCONT))
	contains(t, Line(resumed.await(task.ID)), "kill shutdown")
	ended()
}
