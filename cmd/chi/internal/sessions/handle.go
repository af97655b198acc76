// Package sessions launches sessions, hosts them and attaches to them, for every command and front end alike.
package sessions

import (
	"chi/engine/hook"
	"chi/engine/link"
)

// Detach is the reason to leave a session that lets it run on, if it can. Its bundles are never told it.
const Detach hook.Reason = "detach"

// A Mode says how a session is held. It is "" for an ordinary one in this process.
type Mode string

// The modes.
const (
	Scratch  Mode = "scratch"  // in this process, and deleted at its end
	Shared   Mode = "shared"   // in a worker that was started for it
	Attached Mode = "attached" // in a process that had it already
)

// A Handle is a live session, with a client of its socket. That is all that a front end needs.
type Handle struct {
	*link.Client
	ID   string
	Mode Mode
	// Warnings came up while it was opened.
	Warnings []error
	// Begin, if set, lets the session start. The front end calls it once it
	// shows the session, and has left the one before. It does not wait.
	Begin func()
	// Leave ends the session, or only the client. Calls after the first wait for it, and do nothing more.
	Leave func(hook.Reason) error
}

// Local reports whether the session runs in this process, and so cannot outlive it.
func (h *Handle) Local() bool { return h.Mode != Shared && h.Mode != Attached }
