package main

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"chi/engine/model/modeltest"
)

// runWithout runs cmd as on a kernel that lacks one system call, and returns all that it printed.
func (u user) runWithout(call uint32, cmd *exec.Cmd) string {
	u.Helper()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the filter ends with the thread
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
			err = errno
		}
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	u.check(<-started)
	_ = cmd.Wait()
	return output.String()
}

func TestWithoutLandlockACommandAsks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	touch := modeltest.Call("execute", `{"command": "echo ran > ran"}`)
	u.serve("", touch, modeltest.Say("Denied."), modeltest.Call("execute", `{"command": "echo ran > ran"}`), modeltest.Say("Done."))
	u.write("b/manifest.yml", "name: b\nversion: 1\nplugin: plugin.js\npermissions: {run: [sh]}")
	u.write("b/plugin.js", `export default (chi) => chi.command({name: "go", run: (_, ctx) => ctx.process.run(["sh", "-c", "echo ran > ran"])})`)
	run := func(args ...string) string {
		return u.runWithout(unix.SYS_LANDLOCK_CREATE_RULESET, u.command("chi", args...))
	}

	u.wantIn(run("-p", "go"), "the sandbox does not work", "rule unconfined", "--allow unconfined")
	u.wantIn(run("sandbox", "--", "echo ran > ran"), "nothing was run")
	u.wantIn(run("bundle", "try", "../b", "--yes", "-p", "/go"), "the program was not run", "unconfined: true")
	u.wantIn(run("doctor"), "commands cannot be confined")
	if u.read("work/ran") != "" {
		t.Error("a command ran unconfined")
	}
	u.wantIn(run("-p", "go", "--allow", "unconfined"), "the sandbox does not work")
	u.wantIn(u.read("work/ran"), "ran")

	u.wantIn(u.runWithout(unix.SYS_SECCOMP, u.command("chi", "bundle", "try", "../b", "--yes", "-p", "/go")), "takes no seccomp filter")
}
