package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/proc"
	"chi/engine/task/watch"
)

// SupervisorRequested reports whether args, a program's arguments after its name, ask for a supervisor.
func SupervisorRequested(args []string) bool { return len(args) == 2 && args[0] == supervisorCommand }

// SupervisorMain sees one task to its end, and returns the exit status. The
// caller must then exit: that is how observers learn that all is done. stderr is
// the task's output file, opened for appending.
func SupervisorMain(args []string, stderr io.Writer) int {
	if err := supervise(folder(args[1]), stderr); err != nil {
		fmt.Fprintln(stderr, "chi: the task's supervisor failed:", err)
		return 1
	}
	return 0
}

// A supervisor runs one command.
type supervisor struct {
	Definition
	env         []string
	standIn     func(proc.Spec) (proc.Running, error) // nil for a real command
	confinement *confinement                          // nil for an unconfined command
	board       *board
	stopping    chan struct{} // closed with the first reason to stop

	mu      sync.Mutex
	report  report
	reason  KillKind
	output  output
	matcher *watch.Matcher // nil unless a watch is undecided
}

// newSupervisor takes over a task whose first record is saved.
func newSupervisor(f folder, order order, outputFile io.Writer) *supervisor {
	s := &supervisor{
		Definition: order.Definition, stopping: make(chan struct{}), report: pending(),
		output: output{file: outputFile, limit: order.MaxOutput, tail: proc.NewCapture(2<<10, proc.KeepTail)},
	}
	for _, variable := range order.Env {
		s.env = append(s.env, string(variable))
	}
	s.confinement = newConfinement(order)
	s.mask(order.Secrets)
	s.board = newBoard(f, record{s.report, s.Definition})
	return s
}

func supervise(f folder, outputFile io.Writer) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	// On Linux, this spares it from `pkill -9 chi`.
	_ = os.WriteFile("/proc/self/comm", []byte("task-supervisor"), 0)

	socket, orders := os.NewFile(socketFD, "socket"), os.NewFile(orderFD, "orders")
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	var order order
	// Both are closed before the command starts, or it would keep a dead supervisor's socket alive.
	if err := errors.Join(json.NewDecoder(orders).Decode(&order), orders.Close(), socket.Close()); err != nil {
		return fmt.Errorf("chi ended before it said what to run: %w", err)
	}
	s := newSupervisor(f, order, outputFile)
	go s.board.serve(listener, s.stop)
	go func() {
		<-signals
		s.stop(ByShutdown)
	}()
	err = s.seeThrough()
	_ = os.Remove(f.file(socketName)) // one that stays only refuses connections
	return err
}

// seeThrough returns once the final record is saved, and nothing of the command runs.
func (s *supervisor) seeThrough() error {
	process := s.run()
	err := s.board.close()
	if process != nil {
		process.Stop() // what the command left in the background ends with it
	}
	s.confinement.close()
	return err
}

// run returns once the final report is posted. The process is nil if it never started.
func (s *supervisor) run() proc.Running {
	select {
	case <-time.After(config.Millis(s.DelayMs).Duration()):
	case <-s.stopping:
	}
	process := s.start()
	if process == nil {
		s.finish(proc.Exit{Code: -1, Stopped: true})
		return nil
	}
	if s.TimeoutMs > 0 {
		defer time.AfterFunc(config.Millis(s.TimeoutMs).Duration(), func() { s.stop(ByTimeout) }).Stop()
	}
	if s.Watch != nil && s.Watch.TimeoutMs > 0 {
		defer time.AfterFunc(config.Millis(s.Watch.TimeoutMs).Duration(), s.expireWatch).Stop()
	}
	select {
	case <-process.Done():
	case <-s.stopping:
		process.Stop()
	}
	exit := process.Wait()
	s.tellRefusals(exit)
	s.finish(exit)
	return process
}

func (s *supervisor) start() (process proc.Running) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reason != "" {
		return nil
	}
	var err error
	if s.Watch != nil {
		s.matcher, err = watch.New(*s.Watch)
	}
	started := time.Now()
	if err == nil {
		process, s.report.Leader, err = s.spawn()
	}
	if err != nil {
		s.report.FailureKind, s.report.Error, s.matcher = StartError, plain.Clip(hint.Text(err), 500), nil
		return nil
	}
	s.report.Status, s.report.Started = Running, started
	s.board.post(s.report)
	return process
}

func (s *supervisor) spawn() (proc.Running, proc.Identity, error) {
	spec := s.process(s.env)
	spec.Stdout, spec.Stderr = s, s
	if s.standIn != nil {
		played, err := s.standIn(spec)
		return played, proc.Identity{}, err
	}
	if err := s.confinement.enter(&spec, s.Command); err != nil {
		return nil, proc.Identity{}, err
	}
	process, err := proc.Start(spec)
	if err != nil {
		return nil, proc.Identity{}, err
	}
	return process, process.Leader(), nil
}

func (s *supervisor) stop(reason KillKind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopLocked(reason)
}

// stopLocked asks for the command to be stopped. The first reason counts, and ends the watch.
func (s *supervisor) stopLocked(reason KillKind) {
	if s.reason == "" {
		s.reason, s.matcher = reason, nil
		close(s.stopping)
	}
}

func (s *supervisor) expireWatch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.matcher != nil {
		s.report.FailureKind = WatchTimeout
		s.stopLocked(ByWatchFailure)
	}
}

// decide ends the watch.
func (s *supervisor) decide(verdict *watch.Verdict) {
	s.report.WatchResult, s.report.WatchMatch, s.matcher = WatchFailed, s.output.secrets.Last().Mask(verdict.String()), nil
	if verdict.Success {
		s.report.WatchResult = WatchSucceeded
	}
}

// finish posts the final report.
func (s *supervisor) finish(exit proc.Exit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.output.masking.Flush() // a failure is in the report
	r, succeeded := &s.report, exit.Code == 0
	if s.matcher != nil {
		if verdict := s.matcher.End(exit.Code); verdict != nil {
			s.decide(verdict)
			succeeded = verdict.Success && (succeeded || verdict.ExitCode != nil)
		}
	}
	if s.Watch != nil && r.WatchResult == "" {
		r.WatchResult, s.matcher = WatchUnmet, nil
	}
	if r.Signal, r.Ended = exit.Signal, time.Now(); exit.Code >= 0 {
		r.ExitCode = &exit.Code
	}
	// A kill that came too late changes nothing, but a verdict on the output
	// stands however soon the command ended.
	if r.FailureKind != StartError && (exit.Stopped || s.reason == ByOutputCap || s.reason == ByWatchFailure) {
		r.KillKind = s.reason
	}
	switch {
	case r.KillKind == ByUser, r.KillKind == ByShutdown:
		r.Status = Killed
	case r.KillKind == "" && succeeded:
		r.Status = Completed
	default:
		r.Status = Failed
	}
	s.post()
}
