package proc

import (
	"slices"
	"syscall"
	"time"
)

// An Identity names one process for ever, where a pid names it only until it
// is reused. It may be stored.
type Identity struct {
	Pid   int    `json:"pid"`
	Birth string `json:"birth"` // "" if the system would not say
}

// Leader returns the identity of the command's leader. It has no Birth if
// nothing of the command runs any more.
func (p *Process) Leader() Identity {
	p.session.mu.Lock()
	defer p.session.mu.Unlock()
	if p.session.released {
		return Identity{Pid: p.session.id}
	}
	return Identify(p.session.id)
}

// Identify returns the identity of the process that has pid now.
func Identify(pid int) Identity { return Identity{Pid: pid, Birth: birth(pid)} }

// StopOrphan stops a command whose owner has died, as Stop would have. Nobody
// holds the leader's id any longer, so it signals only what it can prove to be
// the command's. If the leader is gone already, that is nothing.
func StopOrphan(leader Identity) {
	const pause = 10 * time.Millisecond
	orphan := &session{id: leader.Pid}
	members := orphan.provenBy([]Identity{leader})
	signalEach(members, syscall.SIGTERM, syscall.SIGCONT)
	for waited := time.Duration(0); len(members) > 0 && waited < grace+killWait; waited += pause {
		if waited >= grace {
			signalEach(members, syscall.SIGKILL)
		}
		time.Sleep(pause)
		members = orphan.provenBy(members)
	}
}

// provenBy lists the session's processes if one of the witnesses, which are
// known to be the command's, still runs in it afterwards. While one does, the
// id cannot have passed to another session.
func (s *session) provenBy(witnesses []Identity) []Identity {
	if s.id <= 1 {
		return nil
	}
	var members []Identity
	for _, pid := range append(s.followers(), s.id) {
		if member := Identify(pid); s.runs(pid) {
			members = append(members, member)
		}
	}
	if !slices.ContainsFunc(witnesses, func(witness Identity) bool { return s.runs(witness.Pid) && witness.exists() }) {
		return nil
	}
	return members
}

func (i Identity) exists() bool { return i.Birth != "" && birth(i.Pid) == i.Birth }

func signalEach(processes []Identity, signals ...syscall.Signal) {
	for _, process := range processes {
		signalIf(process.Pid, process.exists, signals)
	}
}
