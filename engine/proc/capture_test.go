package proc

import (
	"math/rand/v2"
	"strings"
	"testing"

	"chi/engine/plain"
)

func TestCaptureMatchesCuttingTheWhole(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteRune([]rune("ab\né世😀")[random.IntN(6)])
		}
		whole, limit := text.String(), random.IntN(40)
		head, tail := NewCapture(limit, KeepHead), NewCapture(limit, KeepTail)
		for rest := []byte(whole); len(rest) > 0; {
			n := 1 + random.IntN(len(rest))
			for _, capture := range []*Capture{head, tail} {
				if written, err := capture.Write(rest[:n]); written != n || err != nil {
					t.Fatalf("wrote %d of %d: %v", written, n, err)
				}
			}
			rest = rest[n:]
		}
		cut := len(whole) > limit
		if head.String() != plain.Head(whole, limit) || tail.String() != plain.Tail(whole, limit) || head.Truncated() != cut || tail.Truncated() != cut {
			t.Fatalf("%q at %d: head %q, tail %q", whole, limit, head, tail)
		}
	}
}

func TestCaptureAllocatesAsOutputComes(t *testing.T) {
	t.Parallel()
	capture := NewCapture(1<<30, KeepTail)
	if _, _ = capture.Write([]byte("hi")); cap(capture.data) > 64 {
		t.Errorf("holds %d bytes", cap(capture.data))
	}
}
