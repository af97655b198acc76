package model

// Seen says what a result let the model know of a file. It goes with its message,
// so it outlasts a resume and a fork, and ends with a compaction or a rewind.
type Seen struct {
	// Path is absolute, with links resolved. SHA256 is the hash of the whole file, in hex.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// First and Last are the lines that were shown, of Lines.
	First int64 `json:"first,omitempty"`
	Last  int64 `json:"last,omitempty"`
	Lines int64 `json:"lines,omitempty"`
	// Altered is true if those lines were cut, mended or redacted on their way.
	Altered bool `json:"altered,omitempty"`
	// Wrote is true if the model knows all of the file because it made it so.
	Wrote bool `json:"wrote,omitempty"`
}

// A Guide is instructions that a message brought, such as a skill. A compaction states them again.
type Guide struct {
	// Name tells the model where they come from: "memory deploy", "sub/AGENTS.md". The latest of a name counts.
	Name string `json:"name"`
	// Text may be "" for the whole of the message's text. In a summary, "" is for a guide that had no room.
	Text string `json:"text,omitempty"`
}
