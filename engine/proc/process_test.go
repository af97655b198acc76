package proc

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func script(text string) Spec {
	return Spec{Argv: []string{"bash", "-c", text}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func newGroup(tb testing.TB) *Group {
	tb.Helper()
	group := new(Group)
	tb.Cleanup(group.Close)
	return group
}

// run returns all that a command printed, and how it ended.
func run(t *testing.T, group *Group, spec Spec) (string, Exit) {
	t.Helper()
	output := NewCapture(1<<20, KeepHead)
	spec.Stdout, spec.Stderr = output, output
	exit, err := group.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return output.String(), exit
}

// startReady starts a script and waits for the pid that it prints on descriptor 3.
func startReady(t *testing.T, group *Group, spec Spec) (*Process, int) {
	t.Helper()
	ours, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	spec.ExtraFiles = []*os.File{theirs}
	p, err := group.Start(spec)
	theirs.Close()
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(ours).ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	return p, pid
}

func alive(pid int) bool { return unix.Kill(pid, 0) == nil && !isZombie(pid) }

func TestExit(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Exit{
		"true":          {},
		"exit 7":        {Code: 7},
		"exit 255":      {Code: 255},
		"kill -TERM $$": {Code: -1, Signal: "SIGTERM"},
		"kill -KILL $$": {Code: -1, Signal: "SIGKILL"},
	} {
		if _, got := run(t, newGroup(t), script(text)); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestStreams(t *testing.T) {
	t.Parallel()
	group := newGroup(t)
	if got, _ := run(t, group, script("for i in 1 2 3; do echo -n o$i; echo -n e$i >&2; done; cat")); got != "o1e1o2e2o3e3" {
		t.Errorf("one writer, no input: got %q", got)
	}

	var stdout, stderr strings.Builder
	input := strings.Repeat("0123456789", 50_000)
	spec := script("cat; echo oops >&2")
	spec.Stdin, spec.Stdout, spec.Stderr = strings.NewReader(input), &stdout, &stderr
	if _, err := group.Run(t.Context(), spec); err != nil || stdout.String() != input || stderr.String() != "oops\n" {
		t.Errorf("two writers: %d bytes, %q, %v", stdout.Len(), stderr.String(), err)
	}
}

func TestInputHoldsUpNothing(t *testing.T) {
	t.Parallel()
	silent, writer := io.Pipe()
	defer writer.Close()
	for _, stdin := range []io.Reader{silent, strings.NewReader(strings.Repeat("x", 1<<20))} {
		spec := script("echo done")
		spec.Stdin = stdin
		if got, _ := run(t, newGroup(t), spec); got != "done\n" {
			t.Errorf("got %q", got)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFailingWriterDoesNotBlockTheCommand(t *testing.T) {
	t.Parallel()
	spec := script("head -c 1000000 /dev/zero")
	failing := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	spec.Stdout, spec.Stderr = failing, failing // of a type that cannot be compared
	if exit, err := newGroup(t).Run(t.Context(), spec); err != nil || exit != (Exit{}) {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestSlowWriterLosesNothingAndDoesNotBlockStop(t *testing.T) {
	t.Parallel()
	reader, writer := io.Pipe()
	spec := script("head -c 12000 /dev/zero; sleep 60 & echo $! >&3")
	spec.Stdout = writer
	p, _ := startReady(t, newGroup(t), spec)
	p.Stop() // outlasts the drain, since nobody reads
	go func() {
		p.Wait()
		writer.Close()
	}()
	if got, _ := io.ReadAll(reader); len(got) != 12000 {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestOwnSessionWithoutTerminal(t *testing.T) {
	t.Parallel()
	group := newGroup(t)
	p, pid := startReady(t, group, script("echo $$ >&3; sleep 60"))
	session, _ := unix.Getsid(pid)
	pgid, _ := unix.Getpgid(pid)
	if p.Pid() != pid || session != pid || pgid != pid {
		t.Errorf("Pid() %d, pid %d, session %d, group %d", p.Pid(), pid, session, pgid)
	}
	if _, exit := run(t, group, script("read line </dev/tty")); exit.Code != 1 {
		t.Errorf("reading the terminal: %+v", exit)
	}
}

func TestStop(t *testing.T) {
	t.Parallel()
	const stubborn = `bash -c 'trap "" TERM; echo $$ >&3; sleep 60'`
	termed := Exit{Code: -1, Signal: "SIGTERM", Stopped: true}
	for name, test := range map[string]struct {
		script string
		want   Exit
	}{
		"obeys":                    {"echo $$ >&3; exec sleep 60", termed},
		"catches TERM":             {"trap 'exit 0' TERM; echo $$ >&3; while :; do sleep 0.01; done", Exit{Stopped: true}},
		"ignores TERM":             {"exec " + stubborn, Exit{Code: -1, Signal: "SIGKILL", Stopped: true}},
		"grandchild ignores TERM":  {stubborn + " & wait", termed},
		"child in its own group":   {"set -m; " + stubborn + " & wait", termed},
		"suspended":                {"(kill -STOP $$; echo $$ >&3) & wait", termed},
		"forks as it is killed":    {"trap '' TERM; set -m; echo $$ >&3; while :; do sleep 60 & sleep 0.02; done", Exit{Code: -1, Signal: "SIGKILL", Stopped: true}},
		"closed its standard ends": {"exec >&- 2>&-; echo $$ >&3; exec sleep 60", termed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := NewCapture(100, KeepHead)
			spec := script("echo before; " + test.script)
			spec.Stdout = output
			p, pid := startReady(t, newGroup(t), spec)
			var stops sync.WaitGroup
			stops.Go(p.Stop)
			stops.Go(p.Stop)
			stops.Wait()
			if left := p.session.followers(); alive(pid) || len(left) > 0 {
				t.Errorf("still running: %d or %v", pid, left)
			}
			if got := p.Wait(); got != test.want || output.String() != "before\n" {
				t.Errorf("got %+v and %q, want %+v", got, output, test.want)
			}
		})
	}
}

func TestKillSkipsTerm(t *testing.T) {
	t.Parallel()
	p, _ := startReady(t, newGroup(t), script("echo $$ >&3; exec sleep 60"))
	p.Kill()
	if got := p.Wait(); got != (Exit{Code: -1, Signal: "SIGKILL", Stopped: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestBackgroundWriterNeitherBlocksNorIsKept(t *testing.T) {
	t.Parallel()
	gate := filepath.Join(t.TempDir(), "gate")
	if err := unix.Mkfifo(gate, 0o600); err != nil {
		t.Fatal(err)
	}
	output := NewCapture(1<<20, KeepHead)
	spec := script(`(read <gate; head -c 5000000 /dev/zero && touch wrote) & echo hi; echo $! >&3`)
	spec.Dir, spec.Stdout = filepath.Dir(gate), output
	p, _ := startReady(t, newGroup(t), spec)
	p.Wait()
	if err := os.WriteFile(gate, []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	<-p.gone
	if _, err := os.Stat(filepath.Join(spec.Dir, "wrote")); err != nil || output.String() != "hi\n" {
		t.Errorf("kept %d bytes; %v", len(output.String()), err)
	}
}

func TestReleasedIDIsNeverSignalled(t *testing.T) {
	t.Parallel()
	// A live process stands for the stranger who was given the id.
	stranger := exec.Command("sleep", "60")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	p, err := Start(script("true"))
	if err != nil {
		t.Fatal(err)
	}
	<-p.gone
	p.session.id = stranger.Process.Pid
	p.Stop()
	_ = stranger.Process.Signal(syscall.SIGUSR1)
	_ = stranger.Wait()
	if got := stranger.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGUSR1 || p.Wait() != (Exit{}) {
		t.Errorf("the stranger died by %v; the command: %+v", got, p.Wait())
	}
}
