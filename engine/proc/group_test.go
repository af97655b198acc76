package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestRunStopsWhenTheContextEnds(t *testing.T) {
	t.Parallel()
	group := newGroup(t)
	ctx, cancel := context.WithCancel(t.Context())
	spec := script("echo up; sleep 60")
	spec.Stdout = writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
	if exit, err := group.Run(ctx, spec); err != nil || !exit.Stopped {
		t.Errorf("got %+v, %v", exit, err)
	}

	spec = script("touch ran")
	spec.Dir = t.TempDir()
	exit, err := group.Run(ctx, spec)
	if entries, _ := os.ReadDir(spec.Dir); err != nil || !exit.Stopped || len(entries) > 0 {
		t.Errorf("already ended: got %+v, %v, %v", exit, err, entries)
	}
}

func TestCloseStopsWhatFinishedCommandsLeft(t *testing.T) {
	t.Parallel()
	group := newGroup(t)
	var pids []int
	for _, text := range []string{
		"sleep 60 & echo $!",
		"sleep 60 >/dev/null 2>&1 & echo $!",
		"( (sleep 60 & echo $!) & ) &",
		"trap '' TERM; sleep 60 & echo $!",
		"set -m; sleep 60 & echo $!",
	} {
		p, pid := startReady(t, group, script("exec >&3; "+text))
		if exit := p.Wait(); exit != (Exit{}) || !alive(pid) {
			t.Errorf("%s: %+v, alive: %v", text, exit, alive(pid))
		}
		// The unreaped leader is what keeps the id from being reused.
		if err := unix.Kill(p.Pid(), 0); err != nil {
			t.Errorf("%s: the leader's id was given up: %v", text, err)
		}
		pids = append(pids, pid)
	}
	group.Close()
	for i, pid := range pids {
		if alive(pid) {
			t.Errorf("leftover %d survived", i)
		}
	}
	if _, err := group.Start(script("true")); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestCloseRacesWithStart(t *testing.T) {
	t.Parallel()
	group := newGroup(t)
	started := make(chan *Process)
	go func() {
		defer close(started)
		for {
			p, err := group.Start(script("exec sleep 60"))
			if err != nil {
				return
			}
			started <- p
		}
	}()
	<-started
	go group.Close()
	for p := range started {
		if exit := p.Wait(); !exit.Stopped {
			t.Errorf("got %+v", exit)
		}
	}
}

// Not parallel: it counts the whole process's descriptors.
func TestNothingPilesUp(t *testing.T) {
	group := newGroup(t)
	descriptors := func() int {
		entries, _ := os.ReadDir("/dev/fd")
		return len(entries)
	}
	run(t, group, script("true")) // the runtime opens its own on first use
	before := descriptors()
	var all []*Process
	for i := range 200 {
		spec := script([]string{"true", "sleep 0.01 &", "cat"}[i%3])
		spec.Stdin, spec.Stdout = strings.NewReader("x"), io.Discard
		p, err := group.Start(spec)
		if err != nil {
			t.Fatal(err)
		}
		p.Wait()
		all = append(all, p)
		spec.Dir = "/no/such/folder"
		if _, err := group.Start(spec); err == nil {
			t.Fatal("started in a missing folder")
		}
	}
	for _, p := range all {
		<-p.gone
	}
	goleak.VerifyNone(t, goleak.IgnoreTopFunction("testing.(*T).Parallel"), goleak.IgnoreAnyFunction("chi/engine/proc.TestMain"))
	if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); !errors.Is(err, unix.ECHILD) {
		t.Errorf("children are left: %v", err)
	}
	if after := descriptors(); after > before || before == 0 {
		t.Errorf("descriptors: %d, then %d", before, after)
	}
	for p := range group.live.Range {
		t.Errorf("the group still holds %d", p.(*Process).Pid())
	}
}

func BenchmarkRunTrue(b *testing.B) {
	group, spec := newGroup(b), script("")
	spec.Argv, spec.Stdout = []string{"true"}, io.Discard
	for b.Loop() {
		if _, err := group.Run(b.Context(), spec); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkStopIgnoringTerm(b *testing.B) {
	group, spec := newGroup(b), script("trap '' TERM; echo up; sleep 60")
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		spec.Stdout = writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
		if _, err := group.Run(ctx, spec); err != nil {
			b.Fatal(err)
		}
	}
}
