package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"chi/engine/model/modeltest"
)

// stubbornTask starts a task whose grandchild ignores TERM, and holds ~/alive open as stubborn's does.
func stubbornTask() modeltest.Reply {
	return modeltest.Call("async_run", `{"name": "server", "command":
		"echo $(ps -o ppid= -p $PPID) >supervisor; (trap '' TERM; exec 3>~/alive; (echo up >&3; exec sleep 120) & wait) & wait"}`)
}

const allowAlive = "guardrails: {disable: [write-outside-repo]}\nsandbox: {write: [~/alive]}\n"

// gatedTask starts a task that exits 7 once openGate lets it.
func (u user) gatedTask() modeltest.Reply {
	u.Helper()
	u.check(syscall.Mkfifo(u.path("work/gate"), 0o600))
	return modeltest.Call("async_run", `{"name": "build", "command": "echo first; read <gate; echo last; exit 7"}`)
}

func (u user) openGate() { u.write("work/gate", "\n") }

// crashAt runs chi until its request gets the reply that hangs, and kills it and its group with signal 9.
func (u user) crashAt(hang modeltest.Reply, args ...string) {
	u.Helper()
	chi := u.command("chi", args...)
	chi.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	u.check(chi.Start())
	<-hang.Reached()
	u.check(syscall.Kill(-chi.Process.Pid, syscall.SIGKILL))
	u.wantExit(chi, -1)
}

func (u user) wantNoSessions() {
	u.Helper()
	if left, _ := filepath.Glob(u.path("home/.local/state/chi/sessions/*")); len(left) > 0 {
		u.Errorf("these are left: %v", left)
	}
}

// wantTold checks how many messages of the latest request hold text.
func (u user) wantTold(server *modeltest.Server, text string, want int) {
	u.Helper()
	requests, count := server.Requests(), 0
	for _, message := range requests[len(requests)-1].Messages {
		count += strings.Count(message.Content, text)
	}
	if count != want {
		u.Errorf("the model was told %q %d times, want %d", text, count, want)
	}
}

func TestATasksExitStatusSurvivesCrashesAndIsToldOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	first, second := modeltest.Hang(), modeltest.Hang()
	server := u.serve("", u.gatedTask(), first, second, modeltest.Say("It failed."))
	u.crashAt(first, "-p", "build it")
	u.wantIn(u.run("chi", "tasks", "list"), "• build (running, ", "echo first; read <gate")

	follow := u.command("chi", "tasks", "logs", "build", "--follow")
	stdout, err := follow.StdoutPipe()
	u.check(errors.Join(err, follow.Start()))
	output := bufio.NewReader(stdout)
	line, _ := output.ReadString('\n')
	u.openGate()
	rest, _ := io.ReadAll(output)
	if u.wantExit(follow, 0); line != "first\n" || string(rest) != "last\n" {
		t.Errorf("it followed %q and then %q", line, rest)
	}

	const notification = `name="build" status="failed" exit_code="7"`
	u.crashAt(second, "--continue", "-p", "and?") // just after the notification was logged
	u.wantTold(server, notification, 1)
	u.run("chi", "--continue", "-p", "well?")
	u.wantTold(server, notification, 1)
}

func TestAResumedRunAdoptsADelayedTask(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	hang := modeltest.Hang()
	u.serve("", modeltest.Call("async_run", `{"name": "later", "command": "exit 7", "mode": "delayed", "delay_ms": 300}`), hang,
		modeltest.Call("async_wait", `{"task_ids": ["later"]}`), modeltest.Say("Done."))
	u.crashAt(hang, "-p", "go")
	u.wantIn(u.ends(0, "chi", "--continue", "-p", "wait"), "✗ later (failed, ", "· exit 7")
}

func TestATaskIsLostWithItsSupervisorAndStopped(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serve(allowAlive, stubbornTask().Call("async_wait", `{"task_ids": ["server"]}`), modeltest.Say("Done."))
	awaitStart, awaitEnd := u.watchStubborn()
	chi := u.command("chi", "-p", "go")
	u.check(chi.Start())
	awaitStart()
	u.wantIn(u.run("chi", "tasks", "list"), "running") // so its supervisor has said which process to stop
	supervisor, err := strconv.Atoi(strings.TrimSpace(u.read("work/supervisor")))
	u.check(err)
	u.check(syscall.Kill(supervisor, syscall.SIGKILL))
	u.wantExit(chi, 0)
	awaitEnd()
	u.wantTold(server, `"status":"failed","failure_kind":"lost"`, 1)
}

func TestSignalsKillTasks(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			if sig == syscall.SIGHUP && signal.Ignored(sig) {
				t.Skip("under nohup, chi ignores it too")
			}
			u := newUser(t)
			hang := modeltest.Hang()
			u.serve(allowAlive, stubbornTask(), hang)
			awaitStart, awaitEnd := u.watchStubborn()
			var stderr strings.Builder
			chi := u.command("chi", "-p", "go")
			chi.Stderr = &stderr
			u.check(chi.Start())
			awaitStart()
			<-hang.Reached()
			u.check(chi.Process.Signal(sig))
			u.wantExit(chi, 128+int(sig))
			awaitEnd()
			u.wantIn(stderr.String(), "which were killed: server (")
			u.wantIn(u.run("chi", "tasks", "kill", "server"), "kill shutdown") // the first kill counts
		})
	}
}

func TestARunThatLeavesTasksEndsAsItsTurnDid(t *testing.T) {
	t.Parallel()
	no := modeltest.Say("No.")
	for status, last := range []modeltest.Reply{no, modeltest.Error(400, "refused")} {
		u := newUser(t)
		server := u.serve("", u.gatedTask(), no, no, no, last)
		u.wantIn(u.ends(status, "chi", "-p", "go"), "✗ build (killed, ", "· kill shutdown", "which were killed: build (")
		u.wantTold(server, "about to end", 3)
	}
}

func TestAWorkerStaysForItsTasks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serve("", u.gatedTask(), modeltest.Say("Started."), modeltest.Say("It failed."))
	var sent struct {
		ID string `json:"session_id"`
	}
	u.check(json.Unmarshal([]byte(u.run("chi", "send", "--new", "-m", "go", "--wait", "--json")), &sent))
	u.wantIn(u.run("chi", "sessions", "list"), " live ")
	u.openGate()
	u.awaitWorkersGone()
	u.wantTold(server, `exit_code="7"`, 1)
	u.wantIn(u.run("chi", "sessions", "show", sent.ID), "It failed.")
}

func TestWhatACrashLeftCanBeEnded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		crash []string
		first []modeltest.Reply
		end   func(u user, session string)
	}{
		"tasks kill": {end: func(u user, _ string) {
			u.wantIn(u.ends(1, "chi", "tasks", "kill", "nope"), "there is no task", "(server)")
			u.wantIn(u.run("chi", "tasks", "kill", "server"), "✗ server (killed, ", "· kill user")
		}},
		"sessions delete": {end: func(u user, session string) {
			u.run("chi", "sessions", "delete", session)
			u.wantNoSessions()
		}},
		"scratch": {crash: []string{"scratch"}, end: func(u user, _ string) {
			u.run("chi", "sessions", "list")
			u.wantNoSessions()
		}},
		"a delegate's": {first: []modeltest.Reply{modeltest.Call("delegate", `{"task": "serve"}`)}, end: func(u user, _ string) {
			u.run("chi", "--continue", "-p", "/context")
		}},
		"a damaged record": {end: func(u user, session string) {
			records, _ := filepath.Glob(u.path("home/.local/state/chi/sessions/" + session + "/tasks/*/task.json"))
			u.check(os.WriteFile(records[0], []byte("{"), 0))
			u.wantIn(u.ends(0, "chi", "--continue", "-p", "/context"), "which were killed: server")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			hang := modeltest.Hang()
			u.serve(allowAlive, append(c.first, stubbornTask(), hang)...)
			awaitStart, awaitEnd := u.watchStubborn()
			u.crashAt(hang, append(c.crash, "-p", "go")...)
			awaitStart()
			var tasks []struct {
				Session string `json:"session_id"`
			}
			u.check(json.Unmarshal([]byte(u.run("chi", "tasks", "list", "--json")), &tasks))
			c.end(u, tasks[0].Session)
			awaitEnd()
		})
	}
}

func TestATrialLeavesNoTaskBehind(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("b/manifest.yml", "name: b\nversion: 1.0.0\nplugin: {file: plugin.js}\npermissions: {shell: true, write: [~/alive]}\n")
	u.write("b/plugin.js", `export default (chi) => chi.command({name: "go", async run(alive, ctx) {
  const command = "trap '' TERM; exec 3>\"$ALIVE\"; echo up >&3; echo up; sleep 120";
  await ctx.tasks.start({name: "server", command, env: {ALIVE: alive}, watch: {successWhen: [{outputContains: "up"}]}});
  await ctx.tasks.wait("server");
}})`)
	u.serve("")
	awaitStart, awaitEnd := u.watchStubborn()
	u.wantIn(u.run("chi", "bundle", "try", u.path("b"), "--yes", "-p", "/go "+u.path("home/alive")), "which were killed: server")
	awaitStart()
	awaitEnd()
	u.wantNoTemporaryFiles()
	u.wantNoSessions()
}
