package event

// Context is the session's attached context, whole, each time it changes.
type Context struct {
	Sources []ContextSource `json:"sources"`
}

// A ContextSource is one source of attached context, as a status line shows it.
type ContextSource struct {
	Name string `json:"name"`
	// Scope is "session" or "project".
	Scope string `json:"scope"`
	// Unread is true while there is text that the model has not read.
	Unread bool `json:"unread"`
	Muted  bool `json:"muted"`
	// Error says why the last refresh failed.
	Error string `json:"error,omitempty"`
}

// Type implements Event.
func (Context) Type() string { return "context" }

// Key implements Standing.
func (Context) Key() (string, bool) { return "context", true }
