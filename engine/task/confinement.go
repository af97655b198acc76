package task

import (
	"context"
	"io"
	"strings"

	"chi/engine/proc"
	"chi/engine/sandbox/box"
	"chi/engine/sandbox/door"
)

// A confinement is a task's own sandbox. The supervisor holds its proxy, so that
// the hosts that it was allowed outlast chi. A nil confinement confines nothing.
type confinement struct {
	terms *box.Terms
	box   *box.Box
	run   *box.Run
}

func newConfinement(order order) *confinement {
	terms := order.Terms
	if terms == nil {
		return nil
	}
	options := box.Options{Executable: order.Executable, Owner: terms.Owner}
	if terms.Door != "" {
		options.Ask = func(ctx context.Context, command, host string) error { return door.Ask(ctx, terms.Door, command, host) }
	}
	return &confinement{terms: terms, box: box.New(options)}
}

func (c *confinement) enter(spec *proc.Spec, command string) (err error) {
	if c != nil {
		c.run, err = c.box.Enter(spec, c.terms, command)
	}
	return err
}

func (c *confinement) close() {
	if c != nil {
		c.box.Close()
	}
}

// tellRefusals ends the output with what the sandbox refused the command, and the way on.
func (s *supervisor) tellRefusals(exit proc.Exit) {
	if s.confinement == nil {
		return
	}
	s.mu.Lock()
	_ = s.output.masking.Flush() // a fault is in the report
	tail := s.output.tail.String()
	s.mu.Unlock()
	report, failed := s.confinement.run.End(tail), exit.Code != 0 && !exit.Stopped
	note := report.ForModel(failed)
	if s.Bundle != "" {
		note = report.ForAuthor(failed)
	}
	if note == "" {
		return
	}
	if note = "chi: " + note + "\n"; tail != "" && !strings.HasSuffix(tail, "\n") {
		note = "\n" + note
	}
	// It goes round Write, since it is not for a watch to match.
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = io.WriteString(s.output.masking, note) // finish flushes it
}
