package promptcmd

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"chi/engine/command"
	"chi/engine/prompt"
	"chi/engine/store"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/terminal"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

const (
	// stdinPatience is how long a silent pipe is waited for: scripts often leave one open by accident.
	stdinPatience = 3 * time.Second
	maxPipedBytes = 8 << 20
)

// withPipedInput returns the typed prompt with what is piped in.
func withPipedInput(ctx context.Context, p cli.Process, typed string, wait bool) (store.Input, error) {
	if terminal.Is(p.Stdin) && !wait {
		return store.Input{Text: typed}, nil
	}
	var patience <-chan time.Time
	if !wait {
		patience = time.After(stdinPatience)
	}
	data, err := readPiped(ctx, p, patience)
	if err != nil {
		return store.Input{}, err
	}
	if len(data) > maxPipedBytes {
		return store.Input{}, hint.With(fmt.Errorf("the piped input is larger than %s", disk.Size(maxPipedBytes)), "save it to a file and name that in the prompt")
	}
	switch text := plain.Clean(plain.Text(data)); {
	case strings.TrimSpace(text) == "" && typed == "":
		return store.Input{}, cli.Usagef("no prompt was given, and the input is empty")
	case strings.TrimSpace(text) == "":
		return store.Input{Text: typed}, nil
	case command.Is(typed):
		return store.Input{Text: typed + "\n" + text}, nil
	default:
		return prompt.WithPiped(typed, text), nil
	}
}

// readPiped reads to the end if input begins before patience runs out. A read
// that never returns is left behind.
func readPiped(ctx context.Context, p cli.Process, patience <-chan time.Time) ([]byte, error) {
	begun, done := make(chan struct{}), make(chan []byte, 1)
	go func() {
		input := bufio.NewReader(io.LimitReader(p.Stdin, maxPipedBytes+1))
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
				fmt.Fprintln(p.Stderr, "chi: waiting for the piped input to end")
			default:
				fmt.Fprintf(p.Stderr, "chi: no input came on stdin within %s; going on without it (--stdin waits)\n", stdinPatience)
				return nil, nil
			}
		}
	}
}
