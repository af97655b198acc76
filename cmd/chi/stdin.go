package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"chi/cmd/chi/internal/terminal"
	"chi/engine"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

const (
	// stdinPatience is how long a silent pipe is waited for: scripts often leave one open by accident.
	stdinPatience = 3 * time.Second
	maxPipedBytes = 8 << 20
)

// withPipedInput returns the prompt with what is piped in.
func (p process) withPipedInput(ctx context.Context, prompt string, wait bool) (string, error) {
	if terminal.Is(p.stdin) && !wait {
		return prompt, nil
	}
	var patience <-chan time.Time
	if !wait {
		patience = time.After(stdinPatience)
	}
	data, err := p.readPiped(ctx, patience)
	if err != nil {
		return "", err
	}
	if len(data) > maxPipedBytes {
		return "", hint.With(fmt.Errorf("the piped input is larger than %s", disk.Size(maxPipedBytes)), "save it to a file and name that in the prompt")
	}
	text, err := plain.Decode(data)
	if err != nil {
		text = string(data)
	}
	switch text = plain.Clean(text); {
	case strings.TrimSpace(text) == "" && prompt == "":
		return "", usagef("no prompt was given, and the input is empty")
	case strings.TrimSpace(text) == "":
		return prompt, nil
	case engine.IsCommand(prompt):
		return prompt + "\n" + text, nil
	}
	return strings.TrimSpace(prompt + "\n\n" + plain.Frame(engine.PipedInput, text)), nil
}

// readPiped reads to the end if input begins before patience runs out. A read
// that never returns is left behind.
func (p process) readPiped(ctx context.Context, patience <-chan time.Time) ([]byte, error) {
	begun, done := make(chan struct{}), make(chan []byte, 1)
	go func() {
		input := bufio.NewReader(io.LimitReader(p.stdin, maxPipedBytes+1))
		_, _ = input.Peek(1)
		close(begun)
		data, _ := io.ReadAll(input) // a closed or unreadable stdin is no input
		done <- data
	}()
	for {
		select {
		case data := <-done:
			return data, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-patience:
			select {
			case <-begun:
				fmt.Fprintln(p.stderr, "chi: waiting for the piped input to end")
			default:
				fmt.Fprintf(p.stderr, "chi: no input came on stdin within %s; going on without it (--stdin waits)\n", stdinPatience)
				return nil, nil
			}
		}
	}
}
