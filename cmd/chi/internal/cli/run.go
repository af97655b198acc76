package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"chi/cmd/chi/internal/terminal"
	"chi/cmd/chi/internal/textview"
	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/model/connect"
	"chi/engine/plain"
)

// Exit statuses. A signal gives 128 plus its number.
const (
	ExitFailure  = 1
	ExitUsage    = 2
	ExitQuestion = 3
)

// A Process is all that chi takes from the system at its start.
type Process struct {
	Args       []string
	Env        config.Environ
	Cwd        string
	Executable string
	Stdin      *os.File
	Stdout     io.Writer
	Stderr     io.Writer
	Now        func() time.Time
	// ShortLived, if set, is told that the process will end with one turn.
	ShortLived func()
	// OnWarning, if set, gets the warnings in place of stderr.
	OnWarning func(error)
}

// An ExitStatus ends chi without another word.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a fault in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns a fault in the command line, which exits with ExitUsage.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the command line that root describes, and returns the exit status.
func Run(ctx context.Context, root Command, p Process) int {
	err := root.execute(ctx, p, "chi", p.Args)
	_, silent := errors.AsType[ExitStatus](err)
	if err != nil && !silent && ctx.Err() == nil {
		fmt.Fprintln(p.Stderr, textview.Failure(hint.FaultOf(err)))
	}
	return StatusOf(ctx, err)
}

// StatusOf returns the exit status for how a command that ran under ctx ended.
func StatusOf(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[ExitStatus](errors.Join(context.Cause(ctx), err)); ok {
		return int(status)
	}
	if _, ok := errors.AsType[usageError](err); ok || errors.Is(err, bundle.ErrUsage) || errors.Is(err, connect.ErrBadName) {
		return ExitUsage
	}
	return ExitFailure
}

// Warn tells the user of something that does not stop the command.
func (p Process) Warn(err error) {
	if p.OnWarning != nil {
		p.OnWarning(err)
		return
	}
	fmt.Fprintln(p.Stderr, "chi: warning:", plain.Clean(hint.Text(err)))
}

// IsCommandOfSession reports whether an agent started this chi, rather than the user.
func (p Process) IsCommandOfSession() bool { return p.Env.Get(config.SessionVariable) != "" }

// Origin is the user only for a person at a terminal.
func (p Process) Origin() event.Origin {
	if p.IsCommandOfSession() || !terminal.Is(p.Stdin) {
		return event.FromParent
	}
	return event.FromUser
}

// Confirm asks on the terminal. Having none is a no.
func (p Process) Confirm(ctx context.Context, question string) bool {
	tty := terminal.Open(p.Stdin, p.Stderr)
	if tty == nil {
		return false
	}
	defer tty.Close()
	return tty.Confirm(ctx, question)
}

// CheckTerminal refuses to be interactive where nobody could be.
func (p Process) CheckTerminal() error {
	const remedy = `run chi -p "TEXT" for one turn without one, or see chi --help`
	switch {
	case !terminal.Is(p.Stdin) || !terminal.Is(p.Stdout):
		return hint.With(Usagef("no prompt was given, and there is no terminal to type one on"), remedy)
	case p.Env.Get("TERM") == "dumb":
		return hint.With(Usagef("no prompt was given, and chi needs a terminal that can move its cursor (TERM is dumb)"), remedy)
	}
	return nil
}
