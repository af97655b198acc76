package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"chi/engine/model/modeltest"
)

// stubborn is a call of a command that ignores TERM, as its child does. While
// either lives, the pipe ~/alive is open.
func stubborn() modeltest.Reply {
	return modeltest.Call("execute", `{"command": "trap '' TERM; exec 3>~/alive; sleep 120 & echo up >&3; wait"}`)
}

// watchStubborn returns functions that wait for that command to run, and for all its processes to end.
func (u user) watchStubborn() (awaitStart, awaitEnd func()) {
	u.Helper()
	path := u.path("home/alive")
	u.check(syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	u.check(err)
	standIn, err := os.OpenFile(path, os.O_WRONLY, 0) // so that the pipe does not end before the command opens it
	u.check(err)
	u.check(syscall.SetNonblock(int(pipe.Fd()), false))
	patience := time.AfterFunc(time.Minute, func() { _ = standIn.Close() })
	u.Cleanup(func() { patience.Stop(); _ = pipe.Close() })

	awaitStart = func() {
		_, err := bufio.NewReader(pipe).ReadString('\n')
		u.check(err)
		u.check(standIn.Close())
	}
	awaitEnd = func() {
		_, _ = io.Copy(io.Discard, pipe)
		if !patience.Stop() {
			u.Error("the command outlived chi")
		}
	}
	return awaitStart, awaitEnd
}

const loopingPlugin = `export default (chi) => chi.tool({name: "spin", description: "Spin.", async run(_, ctx) {
  ctx.notify("spinning");
  await new Promise((resolve) => setTimeout(resolve));
  for (;;);
}})`

func (u user) writeLoopingBundle() string {
	u.write("loop/manifest.yml", "name: loop\nversion: 1.0.0\nplugin: {file: plugin.js}\n")
	u.write("loop/plugin.js", loopingPlugin)
	return u.path("loop")
}

// childrenOf lists the ids of a process's children.
func (u user) childrenOf(pid int) []int {
	var children []int
	for line := range strings.Lines(u.run("ps", "-A", "-o", "pid=", "-o", "ppid=")) {
		var child, parent int
		if _, err := fmt.Sscan(line, &child, &parent); err == nil && parent == pid {
			children = append(children, child)
		}
	}
	return children
}

func TestSignalsEndACommandThatIgnoresTERM(t *testing.T) {
	t.Parallel()
	for sig, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			if sig == syscall.SIGHUP && signal.Ignored(sig) {
				t.Skip("under nohup, chi ignores it too")
			}
			u := newUser(t)
			u.serve(allowAlive, stubborn())
			awaitStart, awaitEnd := u.watchStubborn()
			var events strings.Builder
			chi := u.command("chi", "-p", "go", "--json")
			chi.Stdout = &events
			u.check(chi.Start())
			awaitStart()
			u.check(chi.Process.Signal(sig))
			u.wantExit(chi, status)
			awaitEnd()
			u.wantIn(events.String(), `"type":"turn_end","status":"interrupted"`, `"type":"session_end"`)
		})
	}
}

func TestCtrlCEndsATrialOfALoopingBundle(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Call("spin", "{}"))
	chi := u.onConsole(u.command("chi", "bundle", "try", u.writeLoopingBundle(), "-p", "go"))
	chi.await("spinning")
	hosts := u.childrenOf(chi.cmd.Process.Pid)
	chi.answer("", "\x03")
	u.wantIn(chi.finish(130), "1. spin interrupted", "Exit:    130")
	u.wantNoTemporaryFiles()
	if len(hosts) != 2 {
		t.Errorf("want the script hosts of loop and cost-cap, got %v", hosts)
	}
	for _, pid := range hosts {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("the script host %d outlived chi", pid)
		}
	}
}

func TestCtrlCEndsARequestThatHangs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Say("So far").Hang())
	chi := u.onConsole(u.command("chi", "-p", "go"))
	chi.answer("So far", "\x03") // a terminal gets the words as they come
	u.wantIn(chi.finish(130), "interrupted")
}

func TestATrialThatTimesOutPrintsItsTraceAndLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Call("spin", "{}"))
	var stdout, stderr strings.Builder
	chi := u.command("chi", "bundle", "try", u.writeLoopingBundle(), "-p", "go", "--json", "--timeout", "0.5")
	chi.Stdout, chi.Stderr = &stdout, &stderr
	u.check(chi.Start())
	u.wantExit(chi, 1)
	u.wantIn(stdout.String(), `"exit_code":1,"timed_out":true`)
	u.wantIn(stderr.String(), "timed out after 0.5 s", "Exit:    1")
	u.wantNoTemporaryFiles()
}
