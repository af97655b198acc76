package plain

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestCleaningDoesNotDependOnWrites(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("\x1b[38;5;196m世\x1b[0m", 10_000) // longer than maxPending
	for _, size := range []int{1, 7, 4096} {
		var got strings.Builder
		cleaner := NewCleaner(func(text string) error {
			got.WriteString(text)
			return nil
		})
		for piece := range slices.Chunk([]byte("10%\r99%\r\n"+line), size) {
			if _, _ = cleaner.Write(piece); len(cleaner.pending) > maxPending {
				t.Fatalf("%d bytes are pending", len(cleaner.pending))
			}
		}
		if err := cleaner.Flush(); err != nil || got.String() != "99%\n"+strings.Repeat("世", 10_000) {
			t.Errorf("writes of %d: got %d bytes, %v", size, got.Len(), err)
		}
	}
}

func TestACleanerHoldsLittleOfBytesThatStartNoCharacter(t *testing.T) {
	t.Parallel()
	cleaner := NewCleaner(func(string) error { return io.ErrClosedPipe })
	_, err := cleaner.Write([]byte(strings.Repeat("\x80", 2*maxPending)))
	if len(cleaner.pending) > maxPending || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("%d bytes are pending, after %v", len(cleaner.pending), err)
	}
}
