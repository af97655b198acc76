package merge_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"chi/engine/bundle/merge"
)

func TestThree(t *testing.T) {
	t.Parallel()
	const base, conflict = "a\nb\nc\n", "conflict"
	for name, c := range map[string]struct{ mine, theirs, want string }{
		"apart":           {"A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"neighbours":      {"A\nb\nc\n", "a\nB\nc\n", "A\nB\nc\n"},
		"the same change": {"a\nB\nc\nd\n", "a\nB\nc\n", "a\nB\nc\nd\n"},
		"a deletion":      {"a\nb\nc\nd", "b\nc\n", "b\nc\nd\n"},
		"saved as CRLF":   {"\uFEFFa\r\nb\r\nc\r\nd\r\n", "A\nb\nc\n", "A\r\nb\r\nc\r\nd\r\n"},
		"one line":        {"a\nX\nc\n", "a\nY\nc\n", conflict},
		"both append":     {base + "x\n", base + "y\n", conflict},
		"edited, deleted": {"a\nX\nc\n", "a\n", conflict},
		"inside a change": {"a\nx\nb\nc\n", "Z\nc\n", conflict},
		"not text":        {"a\nb\nc\n\xff", "A\nb\nc\n", conflict},
	} {
		got, ok := merge.Three([]byte(base), []byte(c.mine), []byte(c.theirs))
		if ok == (c.want == conflict) || ok && string(got) != c.want {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
}

func TestNoAddedLineIsLost(t *testing.T) {
	t.Parallel()
	random, clean := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		var base, added []string
		for i := range 12 {
			base = append(base, fmt.Sprintf("line %d\n", i%8))
		}
		edit := func(side string) []byte {
			var out []byte
			for i, line := range base {
				if random.IntN(8) == 0 {
					added = append(added, fmt.Sprintf("%s %d\n", side, i))
					out = append(out, added[len(added)-1]...)
				}
				if random.IntN(8) != 0 {
					out = append(out, line...)
				}
			}
			return out
		}
		merged, ok := merge.Three([]byte(strings.Join(base, "")), edit("mine"), edit("theirs"))
		if !ok {
			continue
		}
		clean++
		for _, line := range added {
			if strings.Count(string(merged), line) != 1 {
				t.Fatalf("%q is not once in %q", line, merged)
			}
		}
	}
	if clean < 100 {
		t.Errorf("only %d merges were clean", clean)
	}
}
