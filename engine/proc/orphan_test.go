package proc

import (
	"io"
	"os"
	"testing"
)

func TestStopOrphanSignalsOnlyWhatItCanProve(t *testing.T) {
	t.Parallel()
	output, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	spec := script(`(trap '' TERM; echo; exec sleep 600) & wait`)
	spec.Stdout = theirs
	process, err := newGroup(t).Start(spec)
	theirs.Close()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}

	leader := process.Leader()
	StopOrphan(Identity{Pid: leader.Pid, Birth: leader.Birth + "0"}) // as if the pid were reused
	StopOrphan(Identity{Pid: leader.Pid})
	if !process.session.runs(leader.Pid) {
		t.Fatal("a process with another birth was signalled")
	}

	StopOrphan(leader)
	if exit := process.Wait(); exit.Signal != "SIGTERM" {
		t.Errorf("exit = %+v", exit)
	}
	// The pipe ends with the child, which ignores TERM and outlives the leader.
	if _, err := io.ReadAll(output); err != nil {
		t.Fatal(err)
	}
}
