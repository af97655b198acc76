// Package terminal asks the user questions, a line at a time.
package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Is reports whether stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Terminal is where the user can be asked. One question is open at a time.
type Terminal struct {
	in      *os.File
	out     io.Writer
	release func()

	withdraw context.CancelFunc // ends the open question
	asking   sync.WaitGroup
}

// Open returns the terminal that stdin or stderr is, or nil if there is none or
// chi runs in its background, where a read would suspend chi.
func Open(stdin *os.File, stderr io.Writer) *Terminal {
	t := &Terminal{in: stdin, out: stderr, release: func() {}, withdraw: func() {}}
	if hasIn, hasOut := Is(stdin), Is(stderr); hasIn != hasOut {
		tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
		if err == nil {
			t.in, t.out, t.release = tty, tty, func() { _ = tty.Close() }
		}
	}
	foreground, err := unix.IoctlGetInt(int(t.in.Fd()), unix.TIOCGPGRP)
	if !Is(t.in) || err == nil && foreground != syscall.Getpgrp() {
		t.release()
		return nil
	}
	return t
}

// Close withdraws the open question.
func (t *Terminal) Close() {
	t.withdraw()
	t.asking.Wait()
	t.release()
}

// Confirm asks for a yes or a no. Anything but a yes is a no.
func (t *Terminal) Confirm(ctx context.Context, question string) bool {
	line, _ := t.Line(ctx, question+" [y/N] ")
	return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes")
}

// Line asks for one line, which may be empty, and reports false if ctx or the input ends
// first. It reads only when a line is ready, so that it leaves no read behind to swallow a later one.
func (t *Terminal) Line(ctx context.Context, invitation string) (string, bool) {
	fmt.Fprint(t.out, invitation)
	line := make([]byte, 4096)
	if t.awaitInput(ctx) {
		if n, _ := t.in.Read(line); n > 0 {
			return strings.TrimSpace(string(line[:n])), true
		}
	}
	fmt.Fprintln(t.out)
	return "", false
}

// awaitInput uses select, since macOS cannot poll a terminal.
func (t *Terminal) awaitInput(ctx context.Context) bool {
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return false
	}
	defer cancelled.Close()
	defer cancel.Close()
	defer context.AfterFunc(ctx, func() { _ = cancel.Close() })()

	input, wake := int(t.in.Fd()), int(cancelled.Fd())
	for {
		var ready unix.FdSet
		ready.Set(input)
		ready.Set(wake)
		if _, err := unix.Select(max(input, wake)+1, &ready, nil, nil, nil); err != unix.EINTR {
			return err == nil && ctx.Err() == nil
		}
	}
}
