// Package link reaches a live session from another process, over a Unix socket
// that only its user can open. A client gets a snapshot, then events.
package link

import (
	"encoding/json"

	"chi/engine/event"
	"chi/engine/store"
)

// protocol is raised when a client and a server of different releases can no longer talk.
const protocol = 1

const socketName = "socket"

// The requests that a client can make.
const (
	opSend     = "send"
	opAnswer   = "answer"
	opCancel   = "cancel"
	opStop     = "stop"
	opCommands = "commands"
	opFork     = "fork"
)

// A request is one line from a client.
type request struct {
	ID       int          `json:"id"`
	Op       string       `json:"op"`
	Input    store.Input  `json:"input,omitzero"`
	Question int          `json:"question,omitempty"`
	Answer   event.Answer `json:"answer,omitzero"`
	Name     string       `json:"name,omitempty"`
}

// A frame is one line from the server: the snapshot, an event or a reply.
type frame struct {
	Protocol int               `json:"protocol,omitempty"`
	Snapshot []json.RawMessage `json:"snapshot,omitempty"`
	Event    json.RawMessage   `json:"event,omitempty"`

	Reply    int       `json:"reply,omitempty"`
	Error    string    `json:"error,omitempty"`
	Hint     string    `json:"hint,omitempty"`
	Closing  bool      `json:"closing,omitempty"`
	Commands []Command `json:"commands,omitempty"`
	Session  string    `json:"session,omitempty"`
}

// A Command is a /command that the session has.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Bundle is the owner, or "" for chi.
	Bundle string `json:"bundle"`
}

// maxRequestBytes bounds a client's line.
const maxRequestBytes = 64 << 20
