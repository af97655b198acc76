package task

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/news"
	"chi/engine/sandbox/keeper"
	"chi/engine/tool"
)

func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case keeper.Requested(args):
		os.Exit(keeper.Main(args, os.Stdin))
	case SupervisorRequested(args):
		os.Exit(SupervisorMain(args, os.Stderr))
	case len(args) > 0 && args[0] == playChiCommand:
		playChi(args[1], args[2:])
	}
	goleak.VerifyTestMain(m)
}

func testOptions(dir string) Options {
	executable, _ := os.Executable()
	return Options{
		Dir: filepath.Join(dir, "sessions", "s1"), Cwd: dir, Home: dir, Executable: executable, Env: []string{"PATH=" + os.Getenv("PATH")},
		Config: config.Default().Tasks, Now: time.Now, Log: slog.New(slog.DiscardHandler),
		Emit: func(event.Event) {}, Finished: func(context.Context, Task) {}, News: func() {}, Warn: func(error) {},
	}
}

// A session is a Manager with all that it has said.
type session struct {
	*Manager
	tb       testing.TB
	news     chan struct{}
	finished chan Task

	said     sync.Mutex
	events   []event.Event
	warnings []string
}

// open opens the session whose working folder is dir.
func open(tb testing.TB, dir string, changes ...func(*Options)) *session {
	tb.Helper()
	s := &session{tb: tb, news: make(chan struct{}, 1), finished: make(chan Task, 1<<12)}
	options := testOptions(dir)
	options.Finished = func(_ context.Context, task Task) { s.finished <- task }
	options.Emit = func(e event.Event) {
		s.said.Lock()
		defer s.said.Unlock()
		s.events = append(s.events, e)
	}
	options.Warn = func(err error) {
		s.said.Lock()
		defer s.said.Unlock()
		s.warnings = append(s.warnings, hint.Text(err))
	}
	options.News = func() {
		select {
		case s.news <- struct{}{}:
		default:
		}
	}
	for _, change := range changes {
		change(&options)
	}
	s.Manager = Open(options)
	s.Announce()
	tb.Cleanup(func() {
		s.Shutdown()
		s.Close()
		// On a loaded machine a supervisor may need longer, and it writes to the folder.
		_ = Shutdown(context.Background(), options.Dir)
	})
	return s
}

// Close first lets the ends be announced, as a session does.
func (s *session) Close() {
	s.AwaitAnnouncements(context.Background())
	s.Manager.Close()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(hint.Text(err))
	}
}

func contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

// try calls a tool as the session would, short of the guard.
func try(ctx context.Context, m *Manager, name, args string) (tool.Result, error) {
	tools := m.Tools()
	called := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })]
	checked, err := called.Schema.Check(json.RawMessage(args))
	if err != nil {
		return tool.Result{}, err
	}
	result, err := called.Run(ctx, checked)
	m.Told(result.Marks)
	return result, err
}

func (s *session) call(name, args string) string {
	s.tb.Helper()
	result, err := try(s.tb.Context(), s.Manager, name, args)
	must(s.tb, err)
	if !json.Valid([]byte(result.Text)) || len(result.Text) > tool.MaxText {
		s.tb.Errorf("%s gave %d bytes: %.200s", name, len(result.Text), result.Text)
	}
	return result.Text
}

func (s *session) start(command string) Task {
	s.tb.Helper()
	task, err := s.Start(s.tb.Context(), Spec{Command: command, Env: s.options.Env, Notify: true, Wake: true})
	must(s.tb, err)
	return task
}

func (s *session) await(id string) Task {
	s.tb.Helper()
	tasks, err := s.Wait(s.tb.Context(), "", []string{id})
	must(s.tb, err)
	return tasks[0]
}

// nextNote waits for news as an idle session does, and logs it.
func (s *session) nextNote() news.Note {
	for {
		<-s.news
		if note := s.Pending(); note.Text != "" {
			s.Told(note.Marks)
			return note
		}
	}
}

// A fifo lets a test and a command wait for each other.
type fifo string

func newFifo(tb testing.TB, dir, name string) fifo {
	tb.Helper()
	must(tb, syscall.Mkfifo(filepath.Join(dir, name), 0o600))
	return fifo(filepath.Join(dir, name))
}

// release ends a command's `read < NAME`.
func (f fifo) release(tb testing.TB) {
	tb.Helper()
	must(tb, os.WriteFile(string(f), []byte("\n"), 0))
}

// held waits for a command's `echo > NAME`. ended then waits until no process has NAME open.
func (f fifo) held(tb testing.TB) (line string, ended func()) {
	tb.Helper()
	file, err := os.Open(string(f))
	must(tb, err)
	first := make([]byte, 100)
	n, err := file.Read(first)
	must(tb, err)
	return strings.TrimSpace(string(first[:n])), func() {
		_, _ = io.Copy(io.Discard, file)
		file.Close()
	}
}

// stubborn holds the fifo "alive" in a grandchild that ignores TERM, and writes its supervisor's pid there.
const stubborn = `(trap '' TERM; (echo $PPID; exec sleep 600) >alive & wait) & wait`
