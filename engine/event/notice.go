package event

// A Level is how much a notice or card matters.
type Level string

// The levels.
const (
	Info  Level = "info"
	Warn  Level = "warn"
	Error Level = "error"
)

// Notice is a line for the user, from a bundle or about one, or from chi if Bundle is "".
type Notice struct {
	Bundle string `json:"bundle"`
	Level  Level  `json:"level"`
	Text   string `json:"text"`
}

// Card is a framed message. It replaces that bundle's earlier card with the same ID.
type Card struct {
	Bundle  string   `json:"bundle"`
	ID      string   `json:"id"`
	Title   string   `json:"title"`
	Body    string   `json:"body"`
	Level   Level    `json:"level"`
	Actions []Action `json:"actions"`
}

// An Action offers to run a command line, such as "/cap 2", of the card's own bundle.
type Action struct {
	Label   string `json:"label"`
	Command string `json:"command"`
}

// Activity is what a bundle is busy with. Empty Text ends the activity with that ID.
type Activity struct {
	Bundle string `json:"bundle"`
	ID     string `json:"id"`
	Text   string `json:"text"`
}

// Type implements Event.
func (Notice) Type() string { return "notice" }

// Type implements Event.
func (Card) Type() string { return "card" }

// Type implements Event.
func (Activity) Type() string { return "activity" }

// Key implements Standing.
func (a Activity) Key() (string, bool) { return "activity " + a.Bundle + " " + a.ID, a.Text != "" }
