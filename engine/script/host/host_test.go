package host_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"chi/engine/script/host"
	"chi/engine/script/wire"
)

// chi may be killed without a word, and must leave no script running.
func TestHostEndsWithItsSocketWhateverTheScriptDoes(t *testing.T) {
	t.Parallel()
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	syscall.ForkLock.RUnlock()
	ours, theirs := os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")

	launch := wire.Launch{Bundle: "busy", MemoryBytes: 256 << 20, MessageBytes: 1 << 20, Unattended: time.Hour}
	child := exec.CommandContext(t.Context(), os.Args[0], launch.Args()...)
	child.Env, child.ExtraFiles = []string{wire.HostEnvironment, "GORACE=atexit_sleep_ms=0"}, []*os.File{theirs}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	theirs.Close()
	for _, message := range []wire.Message{
		{Kind: wire.Program, Body: []byte("\x00" + `(function () { console.log("looping"); for (;;); })`)},
		{Kind: wire.Call, ID: 1, Method: wire.CallLoad, Body: []byte(`{}`)},
	} {
		if _, err := ours.Write(message.Frame()); err != nil {
			t.Fatal(err)
		}
	}
	if message, err := wire.Read(bufio.NewReader(ours), 1<<20); !strings.Contains(string(message.Body), "looping") {
		t.Errorf("the script did not start: %s, %v", message.Body, err)
	}
	ours.Close()
	if err := child.Wait(); err != nil {
		t.Errorf("the host ended with %v", err)
	}
}

func TestHostRefusesToBeStartedByHand(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	if status := host.Main([]string{wire.HostCommand}, &stderr); status != 1 || !strings.Contains(stderr.String(), "started by chi itself") {
		t.Errorf("status %d, stderr %q", status, &stderr)
	}
}
