package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chi/engine/disk"
	"chi/engine/model"
	"chi/engine/store"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// plant stores text as the log of the session id, and returns its path.
func plant(tb testing.TB, sessions, id, text string) string {
	tb.Helper()
	path := filepath.Join(sessions, id, "log.jsonl")
	check(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	check(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contents(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	check(tb, err)
	return string(data)
}

// resume opens the session "s", adds a prompt, and returns the log as it was found.
func resume(tb testing.TB, sessions, prompt string) *store.History {
	tb.Helper()
	log, history, err := store.Open(sessions, "s")
	check(tb, err)
	check(tb, errors.Join(log.Append(store.Entry{Message: &model.Message{Role: model.User, Text: prompt}}), log.Close()))
	return history
}

func TestALogCutAtAnyByteIsMended(t *testing.T) {
	t.Parallel()
	whole, sessions := header+prompt+calls+resultA, t.TempDir()
	for cut := range len(whole) + 1 {
		if cut%7 != 0 && !strings.Contains(whole[max(cut-1, 0):min(cut+1, len(whole))], "\n") {
			continue // each try syncs twice
		}
		plant(t, sessions, "s", whole[:cut])
		resume(t, sessions, "first")
		history := resume(t, sessions, "second")
		kept := max(strings.Count(whole[:min(cut+1, len(whole))], "\n")-1, 0)
		entries := 0
		check(t, history.Each(func(store.Entry, bool) { entries++ }))
		if got := outline(history); len(history.Warnings) > 0 || entries != kept+1 || !strings.HasSuffix(got, "first") {
			t.Fatalf("cut at %d: %s, with %q", cut, got, history.Warnings)
		}
	}
}

func TestASessionHasOneWriter(t *testing.T) {
	t.Parallel()
	sessions := t.TempDir()
	log, _, err := store.Create(sessions, store.Header{})
	check(t, err)
	if _, _, err := store.Open(sessions, log.ID); !errors.Is(err, store.ErrLive) || !store.IsLive(sessions, log.ID) {
		t.Errorf("a second writer got %v", err)
	}
	if err := store.Delete(sessions, log.ID); !errors.Is(err, store.ErrLive) {
		t.Errorf("deleting it gave %v", err)
	}
	check(t, log.Close())
	check(t, store.Delete(sessions, log.ID))
	if left, _ := os.ReadDir(sessions); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestANewerLogIsRefusedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	const newer = `{"format":3,"scratch":true,"created":7}` + "\n" + `{"torn`
	sessions := t.TempDir()
	path := plant(t, sessions, "s", newer)
	if _, _, err := store.Open(sessions, "s"); !errors.Is(err, disk.ErrNewer) || !strings.Contains(err.Error(), path) {
		t.Errorf("error = %v", err)
	}
	if summary := store.Summarise(sessions, "s"); contents(t, path) != newer || summary.ID != "s" || summary.Scratch || summary.Live {
		t.Errorf("it is now %+v: %s", summary, contents(t, path))
	}
}

func TestImagesAreKeptBesideTheLog(t *testing.T) {
	t.Parallel()
	sessions := t.TempDir()
	log, _, err := store.Create(sessions, store.Header{})
	check(t, err)
	images := []model.Image{{SHA256: "kept", Data: []byte("pixels")}, {SHA256: "lost", Data: []byte("more")}}
	check(t, errors.Join(log.Append(store.Entry{Message: &model.Message{Role: model.User, Images: images}}), log.Close()))
	check(t, os.Remove(filepath.Join(log.Dir, "images", "lost")))
	history, err := store.Read(sessions, log.ID)
	check(t, err)
	if got := history.Conversation().Messages[0].Images; string(got[0].Data) != "pixels" || got[1].Data != nil {
		t.Errorf("images = %+v", got)
	}
}

func TestListAndFind(t *testing.T) {
	t.Parallel()
	sessions := t.TempDir()
	for i, id := range []string{"ab", "abc1", "abc2", "d"} {
		path := plant(t, sessions, id, header+`{"title":"about `+id+`"}`+"\n")
		check(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	check(t, os.Mkdir(filepath.Join(sessions, "d-without-a-log"), 0o700))
	check(t, os.WriteFile(filepath.Join(sessions, ".DS_Store"), nil, 0o600))

	listed, err := store.List(sessions)
	check(t, err)
	var titles []string
	for _, summary := range listed {
		titles = append(titles, summary.Title)
	}
	if !slices.Equal(titles, []string{"about d", "about abc2", "about abc1", "about ab"}) {
		t.Errorf("titles = %q", titles)
	}
	for prefix, want := range map[string]string{
		"ab": "ab", " ABC1\n": "abc1", "d": "d",
		"abc":  "2 sessions start with \"abc\":\n  abc2  about abc2\n  abc1  about abc1",
		"../d": `there is no session "../d"`,
		" ":    `there is no session " "`,
	} {
		got, err := store.Find(sessions, prefix)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("Find(%q) = %q, want %q", prefix, got, want)
		}
	}
}
