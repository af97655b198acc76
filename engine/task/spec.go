package task

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/proc"
	"chi/engine/sandbox/box"
	"chi/engine/task/watch"
)

const maxName = 60

// A Spec asks for a task. Whoever makes one has judged it already.
type Spec struct {
	// Name defaults to the start of the command.
	Name string
	// Bundle is the owner, or "" for the model.
	Bundle string
	// One of Command, a shell line, and Argv is set.
	Command string
	Argv    []string
	// Cwd is absolute, relative to the session's working folder, or starts with ~.
	Cwd string
	// Env is the whole environment: nil means empty, never inherited.
	Env []string
	// Timeout counts from the end of Delay. 0 is none.
	Delay, Timeout time.Duration
	// Notify tells the model of the result; Wake then starts a turn if need be.
	Notify, Wake bool
	Watch        *watch.Spec
	// Terms confine the command. It is unconfined if they are nil.
	Terms *box.Terms
}

// define checks spec, and gives it an id.
func (o Options) define(spec Spec) (Definition, error) {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	d := Definition{
		ID: hex.EncodeToString(random[:]), Bundle: spec.Bundle, Created: o.Now(),
		Name:    cmp.Or(plain.Line(spec.Name, maxName), plain.Line(spec.Command+strings.Join(spec.Argv, " "), maxName)),
		Command: spec.Command, Argv: spec.Argv, Cwd: fspath.Abs(spec.Cwd, o.Cwd, o.Home), OwnEnv: !slices.Equal(spec.Env, o.Env),
		DelayMs: spec.Delay.Milliseconds(), TimeoutMs: millisUp(spec.Timeout),
		Notify: spec.Notify, Wake: spec.Wake, Watch: spec.Watch,
	}
	hasNUL := func(text string) bool { return strings.Contains(text, "\x00") }
	switch {
	case (strings.TrimSpace(d.Command) == "") == (len(d.Argv) == 0):
		return d, errors.New("a task needs either a command or argv")
	case hasNUL(d.Command) || slices.ContainsFunc(d.Argv, hasNUL) || slices.ContainsFunc(spec.Env, hasNUL):
		return d, hint.With(errors.New("the command or a variable holds a NUL byte"), "pass binary data through a file")
	case min(spec.Delay, spec.Timeout) < 0 || max(d.DelayMs, d.TimeoutMs) > config.MaxMillis:
		return d, fmt.Errorf("delay_ms and task_timeout_ms must be from 0 to %d", config.MaxMillis)
	}
	if err := unix.Access(d.Cwd+"/.", unix.X_OK); err != nil {
		return d, hint.With(fmt.Errorf("cannot run in %s: %w", plain.Clip(d.Cwd, 500), err), "name a folder that exists and can be entered")
	}
	if d.Watch != nil {
		if _, err := watch.New(*d.Watch); err != nil {
			return d, err
		}
	}
	return d, nil
}

// millisUp rounds up, so that a short timeout does not become none.
func millisUp(span time.Duration) int64 { return (span + time.Millisecond - 1).Milliseconds() }

// spec asks for the same task again, at once.
func (d Definition) spec(env []string, terms *box.Terms) Spec {
	return Spec{
		Name: d.Name, Bundle: d.Bundle, Command: d.Command, Argv: d.Argv, Cwd: d.Cwd, Env: env, Terms: terms,
		Timeout: config.Millis(d.TimeoutMs).Duration(), Notify: d.Notify, Wake: d.Wake, Watch: d.Watch,
	}
}

// process describes the command to package proc.
func (d Definition) process(env []string) proc.Spec {
	argv := d.Argv
	if len(argv) == 0 {
		argv = proc.ShellArgv(d.Command, env)
	}
	return proc.Spec{Argv: argv, Dir: d.Cwd, Env: proc.WithPWD(env, d.Cwd)}
}
