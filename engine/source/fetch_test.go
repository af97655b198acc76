package source_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"chi/engine/source"
)

func TestOutputIsTextOrAnEnvelope(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.add(w.Session, spec{Name: "a", Cmd: "cat out"})
	for _, c := range []struct{ printed, text, summary string }{
		{"a\r\nb\r\n", "a\nb\n", ""},
		{"\xff\xfeh\x00\xe9\x00\r\x00\n\x00", "hé\n", ""},
		{"caf\xe9\r\n", "caf\uFFFD\n", ""},
		{"\x1b[32mok\x1b[0m\x07", "ok", ""},
		{"\uFEFF" + `{"text":"x\r\ny","summary":"two\nlines","wake":null}` + "\r\n", "x\ny", "two lines"},
		{printed: `{"text":"hello","user":"someone"}`},
		{printed: `{"Text":"hello"}`},
		{printed: `{"text":["a"]}`},
		{printed: `{"summary":"a"}`},
		{printed: `{"text":"a"}` + "\n" + `{"text":"b"}`},
		{printed: `"quoted"`},
		{printed: `null`},
		{printed: strings.Repeat("x", source.MaxBytes)},
	} {
		if c.text == "" {
			c.text = c.printed
		}
		w.write("out", c.printed)
		got := w.refresh("a")
		w.equal(c.printed[:min(len(c.printed), 50)], []any{got.Error, w.text(got), got.Snapshot.Summary}, []any{"", c.text, c.summary})
	}
}

func TestAFailedRefreshKeepsTheLastGoodText(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("run", "echo good")
	w.add(w.Session, spec{Name: "a", Cmd: ". ./run"})
	good := w.refresh("a")
	for command, want := range map[string]string{
		"echo bad; printf 'no\\nlogin' >&2; exit 4": "exit status 4: no login",
		"echo bad; kill -KILL $$":                   "killed by SIGKILL",
		"echo ' '":                                  "the output is empty",
		`echo '{"text":""}'`:                        "the output is empty",
		`echo '{"text":"a","wake":"yes"}'`:          "wake must be true or false",
		`printf 'PNG\0\0\1'`:                        "not text",
		"yes":                                       "larger than 1 MiB",
	} {
		w.clock.advance(time.Minute)
		w.write("run", command)
		got := w.refresh("a")
		w.fails(got.Err(), want)
		w.equal(command, []any{w.text(got), got.FetchedAt, got.CheckedAt}, []any{"good\n", good.FetchedAt, w.clock.Now()})
	}
	w.write("run", "echo partial; sleep 600")
	w.fetcher.Timeout = 50 * time.Millisecond
	w.fails(w.refresh("a").Err(), "timed out after 0.05 s")
}

func TestACommandsSurroundings(t *testing.T) {
	t.Parallel()
	w, worktree := newWorld(t), files{"notes.md": "elsewhere\n"}.Folder(t)
	w.add(w.Project, spec{Name: "a", Dir: worktree, Cmd: `echo "$CHI_CONTEXT_NAME"; cat notes.md ${CHI_CONTEXT_PREVIOUS:+"$CHI_CONTEXT_PREVIOUS"}`})
	w.equal("first", w.text(w.refresh("a")), "a\nelsewhere\n")
	w.must(os.RemoveAll(worktree))
	w.equal("without its folder", w.text(w.refresh("a")), "a\none\ntwo\na\nelsewhere\n")
}

func TestALostTextComesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.add(w.Session, spec{Name: "a", Cmd: "cat notes.md"})
	first := w.refresh("a")
	w.must(os.RemoveAll(w.registry.Dirs.SessionContext("one") + "/a." + first.ID))
	_, err := first.Text()
	w.fails(err, "chi context refresh a")
	again := w.refresh("a")
	w.equal("again", []any{w.text(again), again.Snapshot}, []any{"one\ntwo\n", first.Snapshot})
}

func TestRefreshesAtOnceShareOneRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	listed := w.add(w.Project, spec{Name: "a", Cmd: "echo ran >> runs; cat runs"})
	var refreshes sync.WaitGroup
	for range 6 {
		refreshes.Go(func() {
			got, err := w.fetcher.Refresh(t.Context(), listed)
			w.equal("outcome", []any{got.Snapshot.Lines, err}, []any{1, nil})
		})
	}
	refreshes.Wait()
	w.equal("runs", w.file("runs"), "ran\n")
}

func TestAnInterruptedRefreshHasNoOutcome(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	started := w.gate("started")
	listed := w.add(w.Project, spec{Name: "a", Cmd: "cat started; sleep 600"})
	ended := make(chan error)
	go func() {
		_, err := w.fetcher.Refresh(t.Context(), listed)
		ended <- err
	}()
	started("")

	waiting, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := w.fetcher.Refresh(waiting, listed)
	w.equal("waiting for the other", errors.Is(err, context.DeadlineExceeded), true)
	w.fetcher.Group.Close()
	w.equal("stopped", []any{receive(t, ended) != nil, w.find("a").Checks}, []any{true, 0})
}
