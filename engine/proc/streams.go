package proc

import (
	"errors"
	"io"
	"os"
	"reflect"
	"syscall"
	"time"
)

// pipeCapacity is the most that an unprivileged process can make a pipe hold.
const pipeCapacity = 1 << 20

// streams joins a command's standard descriptors to a Spec's reader and writers.
type streams struct {
	childEnds []*os.File // closed in chi once the command has them
	source    io.Reader
	input     *os.File // carries source, if that needs a pipe
	outputs   []*output
}

// An output is a pipe from the command to a writer.
type output struct {
	pipe   *os.File
	writer io.Writer
	closed chan struct{}
}

// open returns the command's descriptors 0 to 2.
func (s *streams) open(spec Spec) ([]*os.File, error) {
	stdin, err := s.openInput(spec.Stdin)
	if err != nil {
		return nil, err
	}
	stdout, err := s.openOutput(spec.Stdout)
	if err != nil {
		return nil, err
	}
	stderr := stdout
	if !reflect.ValueOf(spec.Stdout).Comparable() || spec.Stdout != spec.Stderr {
		stderr, err = s.openOutput(spec.Stderr)
	}
	return []*os.File{stdin, stdout, stderr}, err
}

func (s *streams) openInput(source io.Reader) (*os.File, error) {
	switch source := source.(type) {
	case nil:
		return s.openNull()
	case *os.File:
		return source, nil
	}
	theirs, ours, err := os.Pipe()
	if err == nil {
		s.childEnds, s.source, s.input = append(s.childEnds, theirs), source, ours
	}
	return theirs, err
}

func (s *streams) openOutput(writer io.Writer) (*os.File, error) {
	switch writer := writer.(type) {
	case nil:
		return s.openNull()
	case *os.File:
		return writer, nil
	}
	ours, theirs, err := os.Pipe()
	if err == nil {
		s.childEnds = append(s.childEnds, theirs)
		s.outputs = append(s.outputs, &output{pipe: ours, writer: writer, closed: make(chan struct{})})
	}
	return theirs, err
}

func (s *streams) openNull() (*os.File, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err == nil {
		s.childEnds = append(s.childEnds, null)
	}
	return null, err
}

func (s *streams) closeChildEnds() {
	for _, file := range s.childEnds {
		file.Close()
	}
}

// closeOwnEnds undoes open for a command that did not start.
func (s *streams) closeOwnEnds() {
	s.input.Close()
	for _, output := range s.outputs {
		output.pipe.Close()
	}
}

// copy starts moving data, and calls delivered as each output finishes with its writer.
func (s *streams) copy(delivered func()) {
	if s.input != nil {
		go func() {
			_, _ = io.Copy(s.input, s.source) // a command need not read its input
			s.input.Close()
		}()
	}
	for _, output := range s.outputs {
		go func() {
			output.deliver()
			delivered()
			// A child left in the background must neither block nor die of SIGPIPE.
			_, _ = io.Copy(io.Discard, output.pipe)
			output.pipe.Close()
			close(output.closed)
		}()
	}
}

// leaderEnded ends the input, and starts the drain.
func (s *streams) leaderEnded() {
	s.input.Close()
	deadline := time.Now().Add(drain)
	for _, output := range s.outputs {
		_ = output.pipe.SetReadDeadline(deadline) // fails only if it is closed already
	}
}

// release waits until the pipes are closed. A daemon that left the session may
// hold one open, and is cut off when stop closes.
func (s *streams) release(stop <-chan struct{}) {
	for _, output := range s.outputs {
		select {
		case <-output.closed:
		case <-stop:
			output.pipe.Close()
		}
	}
}

// deliver copies until the pipe ends or the drain does.
func (o *output) deliver() {
	buffer := make([]byte, 1<<10)
	for {
		n, err := o.pipe.Read(buffer)
		o.write(buffer[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			o.deliverPending()
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < 64<<10 { // most commands say little; a few say a lot
			buffer = make([]byte, 8*n)
		}
	}
}

// deliverPending takes what the pipe holds now, without waiting. Behind a slow
// writer, that is the last of the leader's own output.
func (o *output) deliverPending() {
	raw, err := o.pipe.SyscallConn()
	if err != nil || o.pipe.SetReadDeadline(time.Time{}) != nil {
		return
	}
	buffer, n := make([]byte, pipeCapacity), 0
	if raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) }) == nil {
		o.write(buffer[:max(n, 0)])
	}
}

func (o *output) write(data []byte) {
	if len(data) == 0 {
		return
	}
	if _, err := o.writer.Write(data); err != nil {
		o.writer = io.Discard
	}
}
