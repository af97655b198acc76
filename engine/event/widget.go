package event

// Widget is Markdown that a bundle pins above the editor. Empty Markdown removes the widget with that ID.
type Widget struct {
	Bundle   string `json:"bundle"`
	ID       string `json:"id"`
	Markdown string `json:"markdown"`
}

// Draft is text that a bundle offers for the editor. Only the user sends it. Empty Text takes the offer back.
type Draft struct {
	Bundle string `json:"bundle"`
	Text   string `json:"text"`
}

// Type implements Event.
func (Widget) Type() string { return "widget" }

// Key implements Standing.
func (w Widget) Key() (string, bool) { return "widget " + w.Bundle + " " + w.ID, w.Markdown != "" }

// Type implements Event.
func (Draft) Type() string { return "draft" }
