package source_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"chi/engine/event"
	"chi/engine/source"
)

func idleWorld(b *testing.B, sources int) *world {
	b.Helper()
	w := newWorld(b)
	for i := range sources {
		w.refresh(w.add(w.Project, spec{Name: fmt.Sprint("source-", i), Cmd: "cat notes.md", Why: "the team's notes"}).Name)
	}
	return w
}

// BenchmarkShortSession is all that a run of one request pays for attached context.
func BenchmarkShortSession(b *testing.B) {
	for _, sources := range []int{0, 50, 200} {
		b.Run(fmt.Sprint(sources, " sources"), func(b *testing.B) {
			w := idleWorld(b, sources)
			options := source.Options{
				Dirs: w.registry.Dirs, Project: w.registry.Project, SessionID: "one", Fetcher: w.fetcher, Now: w.clock.Now,
				Log: slog.New(slog.DiscardHandler), Emit: func(event.Event) {}, News: func() {}, Warn: w.must,
			}
			for b.Loop() {
				watcher := source.Watch(options)
				watcher.AwaitFirst(b.Context())
				watcher.Told(watcher.Pending().Marks)
				watcher.Close()
			}
		})
	}
}

// BenchmarkFolderWatch is what a short session saves by not watching folders.
func BenchmarkFolderWatch(b *testing.B) {
	w := newWorld(b)
	for b.Loop() {
		watcher, err := fsnotify.NewWatcher()
		w.must(err)
		w.must(watcher.Add(w.fetcher.Dir))
		b.StopTimer()
		time.Sleep(time.Millisecond) // for the session's work
		b.StartTimer()
		w.must(watcher.Close())
	}
}

func BenchmarkPendingWithNothingNew(b *testing.B) {
	s := idleWorld(b, 50).open("one")
	s.Told(s.Pending().Marks)
	for b.Loop() {
		s.Pending()
	}
}

func BenchmarkCountingChangedLines(b *testing.B) {
	w := newWorld(b)
	numbers := func(from int) string {
		var text strings.Builder
		for i := from; text.Len() < source.MaxBytes-10; i++ {
			fmt.Fprintln(&text, i)
		}
		return text.String()
	}
	w.add(w.Session, spec{Name: "a", Push: true})
	w.push("a", numbers(0))
	s := w.open("one")
	s.log(s.Pending().Marks)
	w.push("a", numbers(1e6))
	for b.Loop() {
		s = s.resume()
		s.Pending()
	}
}
