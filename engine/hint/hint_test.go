package hint

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestRemedySurvivesWrapping(t *testing.T) {
	t.Parallel()
	err := fmt.Errorf("load: %w", With(fs.ErrNotExist, "create %s", "it"))
	if got, want := Text(err), "load: file does not exist\nhint: create it"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("the cause is no longer in the chain")
	}
	if got := Text(fs.ErrNotExist); got != "file does not exist" {
		t.Errorf("Text without a remedy = %q", got)
	}
}

func TestNearest(t *testing.T) {
	t.Parallel()
	known := []string{"model", "hosts", "max_steps"}
	for word, want := range map[string]string{"modell": "model", "HOSTS": "hosts", "maxSteps": "max_steps"} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
