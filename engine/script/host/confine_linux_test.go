//go:build amd64 || arm64

package host_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "chi/builtins/sessiontest"
	"chi/engine/script/host"
	"chi/engine/script/wire"
)

// confinedIn names a folder in the environment of the process that TestConfinement starts.
const confinedIn = "CHI_TEST_CONFINED_IN"

func TestConfinement(t *testing.T) {
	t.Parallel()
	if dir := os.Getenv(confinedIn); dir != "" {
		tryConfined(dir)
	}
	dir := t.TempDir()
	Files{"file": "text"}.Write(t, dir)
	file, err := os.Open(dir + "/file")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	child := exec.Command(os.Args[0], "-test.run=^TestConfinement$")
	child.Env = []string{wire.HostEnvironment, confinedIn + "=" + dir}
	child.ExtraFiles = []*os.File{wire.SocketFD - 3: nil, wire.SocketFD - 2: file}
	if output, err := child.CombinedOutput(); err != nil || string(output) != "threads work\n" {
		t.Errorf("the confined process ended with %v:\n%s", err, output)
	}
}

// tryConfined prints each call that is not refused, and exits. They aim only at
// dir and at the test's own process, and signal 0 is never delivered.
func tryConfined(dir string) {
	parent := os.Getppid()
	if err := host.Confine(256 << 20); err != nil {
		panic(err)
	}
	errorOf := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"open":      errorOf(os.ReadFile(dir + "/file")),
		"create":    os.WriteFile(dir+"/new", nil, 0o600),
		"stat":      errorOf(os.Stat(dir + "/file")),
		"remove":    os.Remove(dir + "/file"),
		"socket":    errorOf(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)),
		"exec":      unix.Exec(os.Args[0], []string{os.Args[0], "-test.run=^$"}, nil),
		"fork":      fork(),
		"kill":      unix.Kill(parent, 0),
		"tgkill":    unix.Tgkill(parent, parent, 0),
		"setrlimit": unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
	} {
		if !errors.Is(err, unix.EPERM) {
			fmt.Printf("%s gave %v\n", name, err)
		}
	}
	if _, err := unix.Read(wire.SocketFD+1, make([]byte, 1)); err == nil {
		fmt.Println("an inherited file is still open")
	}

	const threads = 8
	var running sync.WaitGroup
	running.Add(threads)
	for range threads {
		go func() {
			runtime.LockOSThread()
			running.Done()
			time.Sleep(time.Hour)
		}()
	}
	running.Wait()
	runtime.GC() // stops the world, by signals to its own threads
	fmt.Println("threads work")
	unix.Exit(0)
}

func fork() error {
	pid, _, errno := unix.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0)
	if errno != 0 {
		return errno
	}
	if pid == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
	return nil
}

// hostOf returns the /proc folder of the script host that this process started for bundle.
func hostOf(t *testing.T, bundle string) string {
	t.Helper()
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		status, _ := os.ReadFile(folder + "/status")
		if !strings.Contains(string(status), "PPid:\t"+strconv.Itoa(os.Getpid())+"\n") {
			continue
		}
		if args, _ := os.ReadFile(folder + "/cmdline"); strings.Contains(string(args), wire.HostCommand+"\x00"+bundle+"\x00") {
			return folder
		}
	}
	t.Fatalf("bundle %s has no process", bundle)
	return ""
}

func TestARealHostIsConfined(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Bundles: []Files{Plugin("inspected", "permissions: {env: [SOME_TOKEN]}", "")},
		Env:     []string{"SOME_TOKEN=secret"}, Config: patient,
	})
	folder := hostOf(t, "inspected")
	if environment, err := os.ReadFile(folder + "/environ"); err != nil || string(environment) != "GOMAXPROCS=1\x00" {
		t.Errorf("its environment is %q, %v", environment, err)
	}
	if status, _ := os.ReadFile(folder + "/status"); !strings.Contains(string(status), "Seccomp:\t2") {
		t.Errorf("it has no filter:\n%s", status)
	}
	s.Close()
	if _, err := os.Stat(folder); !errors.Is(err, syscall.ENOENT) {
		t.Errorf("it outlived the session: %v", err)
	}
}
