package proc

import (
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxScans bounds the search for followers on a machine where processes never stop ending.
const maxScans = 4

// A session is a command's processes, known by the id of their leader.
//
// The leader is not reaped until release. Until then, even as a zombie, it
// keeps the kernel from giving the id to another process, group or session, so
// a signal cannot reach a stranger. After release, none is sent.
type session struct {
	id       int
	leader   Leader // nil for an orphan
	alone    bool
	mu       sync.Mutex
	released bool
}

// signal sends to the leader's group, and to followers that made a group of
// their own, as timeout(1) and a shell with job control do.
func (s *session) signal(signals ...syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released || s.id <= 1 {
		return
	}
	followers := s.followers()
	for _, signal := range signals {
		_ = unix.Kill(-s.id, signal) // fails only if nothing there can be signalled
	}
	for _, pid := range followers {
		if group, err := unix.Getpgid(pid); err == nil && group != s.id {
			signalIf(pid, func() bool { return s.runs(pid) }, signals)
		}
	}
}

// signalIf takes its handle, a pidfd on Linux, before it asks ours, so that the
// process that passes the check is the one signalled.
func signalIf(pid int, ours func() bool, signals []syscall.Signal) {
	handle, _ := os.FindProcess(pid) // cannot fail on Unix
	for _, signal := range signals {
		if ours() {
			_ = handle.Signal(signal) // fails only if it ended or is another user's
		}
	}
	_ = handle.Release() // cannot fail on Unix
}

// release reaps the leader, which must have ended.
func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.released = true
	s.leader.Release()
}

// runs reports whether pid is a live process of the session.
func (s *session) runs(pid int) bool {
	id, err := unix.Getsid(pid)
	return err == nil && id == s.id && !isZombie(pid)
}

// followers lists the session's live processes other than the leader.
func (s *session) followers() []int {
	if s.alone {
		return nil
	}
	for range maxScans {
		var found []int
		missed := false // one ended under the scan, and may have forked first
		for _, pid := range allPids() {
			if pid <= 1 || pid == s.id {
				continue
			}
			switch id, err := unix.Getsid(pid); {
			case err != nil, id == s.id && isZombie(pid):
				missed = true
			case id == s.id:
				found = append(found, pid)
			}
		}
		if len(found) > 0 || !missed {
			return found
		}
	}
	return nil
}

// The values of si_code for a child that ended, the same on Linux and macOS.
const (
	childExited = 1
	childKilled = 2
	childDumped = 3
)

// exitOf reads what waitid reported.
func exitOf(code, status int32) Exit {
	switch code {
	case childExited:
		return Exit{Code: int(status & 0xff)}
	case childKilled, childDumped:
		signal := syscall.Signal(status)
		if name := unix.SignalName(signal); name != "" {
			return Exit{Code: -1, Signal: name}
		}
		return Exit{Code: -1, Signal: signal.String()}
	}
	return Exit{Code: -1}
}
