package tool

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func savedPath(t *testing.T, result string) string {
	t.Helper()
	match := regexp.MustCompile(` in (/.*\.txt)\]\n`).FindStringSubmatch(result)
	if match == nil || len(result) > MaxResult || !utf8.ValidString(result) {
		t.Fatalf("no path, too long (%d bytes) or not UTF-8", len(result))
	}
	return match[1]
}

func TestCapLeavesShortResults(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "outputs")
	full := strings.Repeat("x", MaxResult)
	for result, want := range map[string]string{"": "", "a\r\n\x1b[1m": "a\r\n\x1b[1m", "caf\xe9": "caf\uFFFD", full: full} {
		if got := NewOutputs(dir).Cap(result); got != want {
			t.Errorf("got %.40q, want %.40q", got, want)
		}
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made for nothing")
	}
}

func TestCapSavesTheWhole(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "session", "outputs")
	saved := map[string]string{}
	for pad := range 4 { // moves the cuts through a character
		whole := "first" + strings.Repeat("😀", MaxResult) + strings.Repeat(".", pad) + "last"
		outputs := NewOutputs(dir)
		result := outputs.Cap(whole)
		if !strings.HasPrefix(result, "first") || !strings.HasSuffix(result, "last") || outputs.Cap(result) != result {
			t.Errorf("head or tail is lost, or it is capped again")
		}
		saved[savedPath(t, result)] = whole
	}
	for path, whole := range saved {
		if data, err := os.ReadFile(path); string(data) != whole {
			t.Errorf("%s: %d bytes, %v", path, len(data), err)
		}
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 || len(saved) != 4 {
		t.Errorf("%d files in %v, %v", len(saved), info, err)
	}
}

func TestCollectorCutsBetweenLines(t *testing.T) {
	t.Parallel()
	collector := NewOutputs(t.TempDir()).Collect(t.Context(), "", nil)
	for number := 1; number <= 200_000; number++ {
		collector.Add(fmt.Sprintf("line %d\n", number))
	}
	result := collector.Finish()
	var last, omitted int
	cut := regexp.MustCompile(`\nline (\d+)\n\[.* omitted, from line (\d+);.*\nline \d+\n`).FindStringSubmatch(result)
	if cut == nil {
		t.Fatal("not cut between lines")
	}
	if _, err := fmt.Sscan(cut[1]+" "+cut[2], &last, &omitted); err != nil || omitted != last+1 {
		t.Errorf("got %q", cut[0])
	}
}

func TestCollectorIsBoundedOnDisk(t *testing.T) {
	t.Parallel()
	collector, chunk := NewOutputs(t.TempDir()).Collect(t.Context(), "", nil), strings.Repeat("y\n", 500_000)
	for range 25 {
		collector.Add(chunk)
	}
	collector.Add("end")
	result := collector.Finish()
	info, err := os.Stat(savedPath(t, result))
	if err != nil || info.Size() != maxSaved || !strings.Contains(result, "the first 20 MiB") || !strings.HasSuffix(result, "y\nend") {
		t.Errorf("saved %v, %v", info, err)
	}
}

func TestCapWithoutAPlaceToSave(t *testing.T) {
	t.Parallel()
	result := NewOutputs(os.DevNull + "/outputs").Cap(strings.Repeat("x", 2*MaxResult))
	if len(result) > MaxResult || !strings.Contains(result, "could not be saved") {
		t.Errorf("got %d bytes, or no word of the failure", len(result))
	}
}
