package event

import "strings"

// Rewritten tells the user what the model gets in place of a prompt.
func Rewritten(by []string, text string) Notice {
	return NewNotice(strings.Join(by, ", "), Info, "rewrote the prompt to: "+text)
}

// SessionOpen asks a front end to turn to another session, once the running command has ended.
type SessionOpen struct {
	Bundle    string `json:"bundle"`
	SessionID string `json:"session_id"`
}

// Type implements Event.
func (SessionOpen) Type() string { return "session_open" }
