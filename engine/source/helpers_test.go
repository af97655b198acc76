package source_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/news"
	"chi/engine/proc"
	"chi/engine/source"
	"chi/engine/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	spec  = source.Spec
	files = bundletest.Files
)

// A clock stands still until it is advanced.
type clock struct {
	mu     sync.Mutex
	now    time.Time
	alarms map[chan time.Time]time.Time
}

func (c *clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *clock) At(at time.Time) <-chan time.Time {
	alarm := make(chan time.Time, 1)
	c.mu.Lock()
	c.alarms[alarm] = at
	c.mu.Unlock()
	c.advance(0)
	return alarm
}

func (c *clock) advance(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(by)
	for alarm, at := range c.alarms {
		if !at.After(c.now) {
			alarm <- c.now
			delete(c.alarms, alarm)
		}
	}
}

// A world is a home and a project, as the command line sees them for the session "one".
type world struct {
	testing.TB
	source.View
	clock    *clock
	registry bundle.Registry
	fetcher  source.Fetcher
}

func newWorld(tb testing.TB) *world {
	tb.Helper()
	registry := bundletest.Registry(files{"project/notes.md": "one\ntwo\n"}.Folder(tb))
	w := &world{
		TB: tb, View: source.SessionView(registry.Dirs, registry.Project, "one"), registry: registry,
		clock: &clock{now: registry.Now(), alarms: map[chan time.Time]time.Time{}},
	}
	w.fetcher = source.Fetcher{
		Bundle: registry.Entry, Group: new(proc.Group), Dir: registry.Project.Cwd,
		Env: []string{"PATH=" + os.Getenv("PATH")}, Now: w.clock.Now,
	}
	tb.Cleanup(w.fetcher.Group.Close)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	bundletest.Must(w, err)
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func (w *world) contains(got, want string) {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Errorf("got %q, want it to contain %q", got, want)
	}
}

func (w *world) fails(err error, want string) {
	w.Helper()
	if err == nil {
		w.Fatalf("no error, want %q", want)
	}
	w.contains(hint.Text(err), want)
}

func (w *world) write(name, text string) { files{name: text}.Write(w, w.fetcher.Dir) }

func (w *world) file(name string) string { return bundletest.Read(w.fetcher.Dir, name) }

func (w *world) add(store source.Store, s spec) source.Source {
	w.Helper()
	added, err := store.Add(s, w.clock.Now())
	w.must(err)
	return added
}

func (w *world) find(name string) source.Source {
	w.Helper()
	found, err := w.Find(name)
	w.must(err)
	return found
}

func (w *world) push(name, text string) source.Source {
	w.Helper()
	pushed, err := w.find(name).Receive([]byte(text), w.clock.Now())
	w.must(err)
	return pushed
}

func (w *world) refresh(name string) source.Source {
	w.Helper()
	refreshed, err := w.fetcher.Refresh(w.Context(), w.find(name))
	w.must(err)
	return refreshed
}

func (w *world) text(s source.Source) string {
	w.Helper()
	text, err := s.Text()
	w.must(err)
	return text
}

func (w *world) indexPath() string {
	return filepath.Join(w.registry.Dirs.SessionContext("one"), "sources.json")
}

// A session stands for a Watcher's owner, with a log of marks.
type session struct {
	*source.Watcher
	w     *world
	marks []string

	news     chan struct{}
	statuses chan []event.ContextSource
	warnings chan error
}

// open starts a session, or resumes one from its marks.
func (w *world) open(id string, marks ...string) *session {
	s := &session{
		w: w, marks: slices.Clone(marks),
		news: make(chan struct{}, 1000), statuses: make(chan []event.ContextSource, 1000), warnings: make(chan error, 1000),
	}
	s.Watcher = source.Watch(source.Options{
		Dirs: w.registry.Dirs, Project: w.registry.Project, SessionID: id, Fetcher: w.fetcher,
		Log: slog.New(slog.DiscardHandler), Now: w.clock.Now, At: w.clock.At,
		Emit: func(e event.Event) { s.statuses <- e.(event.Context).Sources },
		News: func() { s.news <- struct{}{} },
		Warn: func(err error) { s.warnings <- err },
	})
	w.Cleanup(s.Close)
	s.Told(marks)
	return s
}

func (s *session) resume() *session {
	s.Close()
	return s.w.open("one", s.marks...)
}

func (s *session) log(marks []string) {
	s.marks = append(s.marks, marks...)
	s.Told(marks)
}

// hear takes the pending note as a request would, and checks what is inside its frame.
func (s *session) hear(want string) news.Note {
	s.w.Helper()
	note := s.Pending()
	s.log(note.Marks)
	s.w.equal("note", unframed(note.Text), want)
	s.w.equal("what is left", s.Pending(), news.Note{})
	return note
}

func (s *session) read(args string) (tool.Result, error) {
	checked, err := s.Tool().Schema.Check(json.RawMessage(args))
	s.w.must(err)
	result, err := s.Tool().Run(context.Background(), checked)
	s.log(result.Marks)
	return result, err
}

func unframed(text string) string {
	_, text, _ = strings.Cut(text, ">\n")
	text, _, _ = strings.Cut(text, "\n</attached-context>")
	return text
}

func receive[T any](tb testing.TB, from <-chan T) T {
	tb.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(30 * time.Second):
		tb.Fatalf("no %T came", *new(T))
		panic("unreachable")
	}
}

// awaitStatus waits for an event with just these sources, and does nothing to bring it about.
func (s *session) awaitStatus(want ...event.ContextSource) {
	s.w.Helper()
	for !slices.Equal(receive(s.w, s.statuses), want) {
		continue
	}
}

// gate makes a named pipe in the project. The function waits for a command to read it, and gives it text.
func (w *world) gate(name string) func(text string) {
	path := filepath.Join(w.fetcher.Dir, name)
	w.must(syscall.Mkfifo(path, 0o600))
	return func(text string) {
		written := make(chan error, 1)
		go func() { written <- os.WriteFile(path, []byte(text), 0o600) }()
		w.must(receive(w, written))
	}
}
