package debuglog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSecretsAndLevel(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "state", "chi.log")
	log, file := Open(path, "info", []string{`sk-"quo`, `sk-"quoted"`, "x"})
	defer file.Close()
	log.Debug("hidden")
	log.Info("text", "body", `the key sk-"quoted" failed`)
	data, err := os.ReadFile(path)
	if got := string(data); err != nil || !strings.Contains(got, `msg=text pid=`) || !strings.Contains(got, "the key [redacted] failed") || strings.Contains(got, "hidden") {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestTwoWritersRotateOnce(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "chi.log")
	first, firstFile := Open(path, "info", nil)
	second, secondFile := Open(path, "info", nil)
	defer firstFile.Close()
	defer secondFile.Close()
	second.Info("old")
	first.Info(strings.Repeat("x", maxBytes))
	first.Info("new-1")
	second.Info("new-2")
	current, _ := os.ReadFile(path)
	rotated, _ := os.ReadFile(path + ".1")
	if strings.Count(string(current), "msg=new") != 2 || !strings.Contains(string(rotated), "msg=old") {
		t.Errorf("current = %.200q, rotated = %.200q", current, rotated)
	}
}
