//go:build amd64 || arm64

package confine

import (
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"

	"chi/engine/proc"
	"chi/engine/sandbox"
)

// kill lets a command signal the session's other commands, each of which has a Landlock domain of its own.
func (s *supervisor) kill(c *call) error {
	target, signal := c.int(0), c.int(1)
	if signal == knock {
		return nil
	}
	sameCommand, err := s.ours(c, target, signal != 0)
	switch {
	case err != nil:
		return err
	case sameCommand:
		return proceed // and the receiver learns who sent it
	}
	return unix.Kill(target, unix.Signal(signal))
}

// signalHandle is kill by a pidfd.
func (s *supervisor) signalHandle(c *call) error {
	target, err := procField(c.thread, fmt.Sprint("fdinfo/", c.int(0)), "Pid")
	switch {
	case err != nil:
		return unix.EBADF
	case target <= 0:
		return unix.ESRCH
	case c.args[3] != 0:
		return unix.EINVAL // as from a kernel that knows no flags
	}
	if _, err := s.ours(c, target, c.int(1) != 0); err != nil {
		return err
	}
	return unix.Kill(target, unix.Signal(c.int(1)))
}

func (s *supervisor) proceedIfOurs(c *call, target int) error {
	if _, err := s.ours(c, target, true); err != nil {
		return err
	}
	return proceed
}

// ours fails unless target, read as by kill, is the session's. A process group
// never spans two commands, so any one member speaks for it.
func (s *supervisor) ours(c *call, target int, worthNoting bool) (sameCommand bool, _ error) {
	member := target
	switch {
	case target == 0:
		return true, nil
	case target == -1:
		member = 1
	case target < 0:
		if member = proc.GroupMember(-target); member == 0 {
			return false, unix.ESRCH
		}
	}
	theirs, err := unix.Getsid(member)
	if err != nil {
		return false, err
	}
	if own, err := unix.Getsid(c.thread); err == nil && own == theirs {
		return true, nil
	}
	if s.inSession(member) {
		return false, nil
	}
	if _, err := unix.Getsid(member); err != nil {
		return false, err // it ended while its ancestors were looked up
	}
	if worthNoting {
		s.refused.Add(sandbox.Signal, strconv.Itoa(target))
	}
	return false, unix.EPERM
}
