package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"

	"golang.org/x/sys/unix"
)

// A Spec describes a command. A stream that is an *os.File goes to the command
// as it is; any other goes through a pipe.
type Spec struct {
	// Argv[0] is looked up as by LookPath. One with a slash is relative to Dir.
	Argv []string
	Dir  string
	// Env is the whole environment: nil means empty, never inherited.
	Env []string
	// Stdin is the null device if nil. A Read that blocks holds up nothing.
	Stdin io.Reader
	// Stdout and Stderr discard if nil, and after a failed Write. The same writer
	// for both shares one pipe, keeping order. A Write that blocks holds up the
	// command and Done, but not Stop.
	Stdout, Stderr io.Writer
	// ExtraFiles become descriptors 3 and up. The caller closes its own copies.
	ExtraFiles []*os.File
	// Alone says that the command starts no other process, which saves searching for them.
	Alone bool
	// TimerSlack, if set, is how late the kernel may end the command's sleeps, so as to wake it less often.
	TimerSlack time.Duration
	// Launcher, if set, starts the leader in chi's place. TimerSlack does not apply then.
	Launcher Launcher
}

// ErrNotFound is wrapped by the error for a program that is not on the PATH.
var ErrNotFound = errors.New("not found on PATH")

// LookPath finds a program on the PATH of env, never on chi's own. Relative
// entries are ignored, so a project cannot supply its own git. A name with a
// slash is returned as it is.
func LookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for dir := range strings.SplitSeq(config.Environ(env).Get("PATH"), ":") {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path := filepath.Join(dir, name); isProgram(path) {
			return path, nil
		}
	}
	return "", hint.With(fmt.Errorf("%q: %w", plain.Clip(name, 200), ErrNotFound), "install it, or give its full path")
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// spawn starts the leader.
func (s Spec) spawn() (leader Leader, _ *streams, _ error) {
	if len(s.Argv) == 0 || s.Argv[0] == "" {
		return nil, nil, errors.New("no program to run")
	}
	path, err := LookPath(s.Argv[0], s.Env)
	if err != nil {
		return nil, nil, err
	}
	streams := new(streams)
	defer streams.closeChildEnds()
	files, err := streams.open(s)
	if err == nil {
		program := Program{Path: path, Argv: s.Argv, Dir: s.Dir, Env: lastOfEach(s.Env), Files: append(files, s.ExtraFiles...)}
		if s.Launcher != nil {
			leader, err = s.Launcher.Launch(program)
		} else {
			withTimerSlack(s.TimerSlack, func() { leader, err = program.Fork() })
		}
	}
	if err != nil {
		streams.closeOwnEnds()
		return nil, nil, s.explain(path, err)
	}
	return leader, streams, nil
}

// explain names the cause behind the bare errno of a failed start.
func (s Spec) explain(path string, cause error) error {
	if hint.Of(cause) != "" { // a Launcher's own failure
		return cause
	}
	if s.Dir != "" {
		if err := unix.Access(s.Dir+"/.", unix.X_OK); err != nil {
			return hint.With(fmt.Errorf("cannot run in %s: %w", s.Dir, err), "name a folder that exists and can be entered")
		}
	}
	err := fmt.Errorf("cannot start %s: %w", path, cause)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	switch {
	case slices.ContainsFunc(slices.Concat(s.Argv, s.Env), func(s string) bool { return strings.Contains(s, "\x00") }):
		return hint.With(err, "an argument or a variable holds a NUL byte: remove it")
	case errors.Is(cause, unix.E2BIG):
		return hint.With(err, "put long text in a file, and name the file in the command")
	case errors.Is(cause, unix.ENOEXEC):
		return hint.With(err, "a script needs a first line such as #!/bin/sh")
	case errors.Is(cause, unix.EACCES) && s.Launcher != nil && isProgram(path):
		return hint.With(err, "the sandbox must let it, and its interpreter, be read")
	case errors.Is(cause, unix.EACCES):
		return hint.With(err, "it must be a file that may be executed (chmod +x)")
	case errors.Is(cause, unix.ENOENT) && unix.Access(path, unix.F_OK) == nil:
		return hint.With(err, "its interpreter is missing: check the #! line, and that it does not end in CRLF")
	}
	return err
}
