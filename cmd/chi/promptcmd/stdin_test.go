package promptcmd

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"chi/cmd/chi/internal/cli"
)

func TestAPipeThatNobodyClosesIsGivenUp(t *testing.T) {
	t.Parallel()
	stdin, silent, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	defer silent.Close()
	var stderr strings.Builder
	data, err := readPiped(t.Context(), cli.Process{Stdin: stdin, Stderr: &stderr}, time.After(0))
	if data != nil || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
	if said := stderr.String(); !strings.Contains(said, "no input came on stdin within 3s") || !strings.Contains(said, "--stdin waits") {
		t.Errorf("stderr has %q", said)
	}
}

func TestInputThatHasBegunIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	stdin, slow, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	start := strings.Repeat("a", 1<<20) // more than a pipe holds, so writing it waits for the reader
	patience := make(chan time.Time)
	go func() {
		_, _ = io.WriteString(slow, start)
		patience <- time.Time{}
		_, _ = io.WriteString(slow, "end")
		_ = slow.Close()
	}()
	data, err := readPiped(t.Context(), cli.Process{Stdin: stdin, Stderr: io.Discard}, patience)
	if string(data) != start+"end" || err != nil {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
}
