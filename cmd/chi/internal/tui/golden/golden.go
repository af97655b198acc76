// Package golden compares what a component renders with a file that can be read in a review.
package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"chi/cmd/chi/internal/tui/style"
)

// Want fails t unless lines are those of testdata/NAME.golden, where a style reads ‹1›bold‹›.
// A file that is missing is written, so deleting one brings it up to date.
func Want(t *testing.T, name string, lines []string) {
	t.Helper()
	pieces := strings.Split(strings.Join(lines, "\n")+"\n", "\x1b[")
	for i := range pieces[1:] {
		pieces[i+1] = "‹" + strings.Replace(pieces[i+1], "m", "›", 1)
	}
	got, path := strings.Join(pieces, ""), filepath.Join("testdata", name+".golden")
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; written now, to be reviewed: %v", err, os.WriteFile(path, []byte(got), 0o644))
	}
	if got != string(want) {
		t.Error(udiff.Unified(path, "rendered", string(want), got))
	}
}

// WantWithin fails t if lines do not fit a screen of that size.
func WantWithin(t *testing.T, lines []string, width, height int) {
	t.Helper()
	if len(lines) > height {
		t.Fatalf("%d lines on a screen of %d:\n%s", len(lines), height, strings.Join(lines, "\n"))
	}
	for _, line := range lines {
		if style.Width(line) > width || strings.Contains(line, "\n") {
			t.Fatalf("%q does not fit %d columns", line, width)
		}
	}
}
