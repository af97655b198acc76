package event

// Rewound says that the conversation is again what it was at an earlier point.
type Rewound struct {
	// ID names this rewind, to return from it.
	ID string `json:"id"`
	// Before is the ID of the first message that was taken back or, if Returned is true, of the rewind that was.
	Before   string `json:"before"`
	Returned bool   `json:"returned"`
	// Prompt is the text of that message, to edit and send again.
	Prompt string `json:"prompt,omitempty"`
	// Recent shows the end of the conversation as it is now, in place of all that was shown.
	Recent List `json:"recent"`
}

// Type implements Event.
func (Rewound) Type() string { return "rewound" }
