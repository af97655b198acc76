package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"chi/cmd/chi/internal/textview"
	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model/connect"
	"chi/engine/plain"
)

// Exit statuses. A signal gives 128 plus its number.
const (
	exitFailure  = 1
	exitUsage    = 2
	exitQuestion = 3
)

// A process is all that chi takes from the system at its start.
type process struct {
	args       []string
	env        config.Environ
	cwd        string
	executable string
	stdin      *os.File
	stdout     io.Writer
	stderr     io.Writer
	now        func() time.Time
	// shortLived, if set, is told that the process will end with one turn.
	shortLived func()
}

// An exitStatus ends chi without another word.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a fault in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run is the whole program. It returns the exit status.
func run(ctx context.Context, p process) int {
	err := rootCommand().execute(ctx, p, "chi", p.args)
	_, silent := errors.AsType[exitStatus](err)
	if err != nil && !silent && ctx.Err() == nil {
		fmt.Fprintln(p.stderr, textview.Failure(hint.Text(err)))
	}
	return statusOf(ctx, err)
}

func statusOf(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](errors.Join(context.Cause(ctx), err)); ok {
		return int(status)
	}
	if _, ok := errors.AsType[usageError](err); ok || errors.Is(err, bundle.ErrUsage) || errors.Is(err, connect.ErrBadName) {
		return exitUsage
	}
	return exitFailure
}

func (p process) warn(text string) { fmt.Fprintln(p.stderr, "chi: warning:", plain.Clean(text)) }
