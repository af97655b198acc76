package source_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"chi/engine/bundle/bundletest"
	"chi/engine/disk"
	"chi/engine/source"
)

func TestBadSourcesAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for want, s := range map[string]spec{
		`"" is not a valid name`:     {Push: true},
		`"../x" is not a valid name`: {Name: "../x", Push: true},
		"use up to 40":               {Name: strings.Repeat("a", 41), Push: true},
		"context a: want exactly":    {Name: "a", Cmd: " "},
		"context b: want exactly":    {Name: "b", Cmd: "date", Push: true},
		"29 s is too short":          {Name: "a", Cmd: "date", EverySeconds: 29},
		"never polled":               {Name: "a", Push: true, EverySeconds: 60},
		"longer than 16 KiB":         {Name: "a", Cmd: strings.Repeat("x", 20000)},
		`"--web" is not a URL`:       {Name: "a", URL: "--web"},
		"percent-encode":             {Name: "a", URL: "https://a.test/\x00"},
	} {
		_, err := w.Session.Add(s, w.clock.Now())
		w.fails(err, want)
	}
	w.fails(w.SetMuted("a", true), "it has none")
	_, err := os.Stat(w.registry.Dirs.State)
	w.equal("nothing was stored", errors.Is(err, os.ErrNotExist), true)
}

func TestAddingAndRemoving(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := w.add(w.Session, spec{Name: "ci", Cmd: "date", Why: " the\n\x1b[31mbuild ", Hint: strings.Repeat("é", 400)})
	w.equal("stored", []any{first.Why, len(first.Hint), first.EverySeconds, first.AddedBy, w.find("ci").AddedAt},
		[]any{"the build", 303, 300, "user", w.clock.Now()})
	_, err := w.Session.Add(spec{Name: "ci", Push: true}, w.clock.Now())
	w.fails(err, "chi context rm ci")
	_, err = first.Receive([]byte("x"), w.clock.Now())
	w.fails(err, "fetches its own text")
	_, err = first.Text()
	w.fails(err, "has no text yet")
	_, err = w.Project.Find("ci")
	w.fails(err, `the project has no context source named "ci"`)

	w.must(w.refresh("ci").Remove())
	w.add(w.Session, spec{Name: "ci", Push: true})
	_, err = w.fetcher.Refresh(t.Context(), first)
	w.equal("the removed one is not its successor", []bool{errors.Is(err, source.ErrNotFound), errors.Is(first.Remove(), source.ErrNotFound)}, []bool{true, true})
	left, _ := filepath.Glob(filepath.Dir(w.indexPath()) + "/ci.*")
	w.equal("texts left", len(left), 0)
	_, err = w.fetcher.Refresh(t.Context(), w.find("ci"))
	w.fails(err, "chi context push ci")
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	shared := w.add(w.Project, spec{Name: "shared", Push: true})
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			_, addErr := w.Project.Add(spec{Name: fmt.Sprint("s", i), Push: true}, w.clock.Now())
			_, err := shared.Receive(fmt.Append(nil, i), w.clock.Now())
			w.equal("errors", errors.Join(addErr, err), nil)
		})
	}
	writers.Wait()
	all, err := w.Project.List()
	w.equal("stored", []any{len(all), w.find("shared").Snapshot.Revision, err}, []any{13, 12, nil})
}

func TestTheNumberOfSourcesIsLimited(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var full []string
	for i := range 200 {
		full = append(full, fmt.Sprintf(`{"name":"s%d","id":"x","push":true}`, i))
	}
	files{w.indexPath(): `{"format":1,"sources":[` + strings.Join(full, ",") + `]}`}.Write(t, "/")
	_, err := w.Session.Add(spec{Name: "more", Push: true}, w.clock.Now())
	w.fails(err, "200 context sources, which is the limit")
}

func TestAnUnreadableStoreIsLeftAlone(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]error{
		`{"format":2}`: disk.ErrNewer,
		`{"format":1,`: disk.ErrDamaged,
		`{"format":1,"sources":[{"name":"a","id":"/../.."}]}`: disk.ErrDamaged,
	} {
		w := newWorld(t)
		w.add(w.Session, spec{Name: "a", Push: true})
		s := w.open("one")
		s.hear("a is attached, with no text yet.")
		w.must(disk.Replace(w.indexPath(), []byte(text), disk.FileMode))
		_, err := w.Session.Add(spec{Name: "b", Push: true}, w.clock.Now())
		w.equal(text, []any{errors.Is(err, want), bundletest.Read(w.indexPath())}, []any{true, text})
		s.hear("")
		s = s.resume()
		s.hear("")
		w.equal("warning", errors.Is(receive(t, s.warnings), want), true)
	}
}

func TestFormat1StillOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.must(os.CopyFS(w.registry.Dirs.SessionContext("one"), os.DirFS("testdata/format1/context")))
	s := w.open("one", strings.Split(bundletest.Read("testdata/format1/marks.txt"), "\n")...)
	note := s.hear("notes changed: 1 line added, 0 removed.\n  why: the plan\n  hint: follow it")
	ci, pr := w.find("ci"), w.find("pr-7")
	w.equal("held back by the last wake", []any{note.Wake, w.find("notes").Snapshot.WakeRevision}, []any{false, 2})
	w.equal("command", []any{ci.Cmd, ci.EverySeconds, ci.Error, ci.Muted}, []any{"exit 3", 60, "exit status 3", true})
	w.equal("URL", []any{pr.Provider, pr.Bundle, pr.Snapshot.Summary, w.text(pr)}, []any{"github-pr", "github-pr", "open", "Title: Fix\n"})
	w.equal("declined", []bool{s.Declined("pr-6"), s.Declined("https://github.com/o/r/pull/6")}, []bool{true, true})
}
