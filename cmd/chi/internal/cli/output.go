package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"chi/engine/plain"
)

// NewTable returns a writer that lines up tab-separated columns when it is flushed.
func NewTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// WriteJSON writes value as one line.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Shown puts untrusted text on one line, in which nothing hides.
func Shown(text string) string { return plain.Line(plain.Visible(text), 1000) }

// CountOf words a number of things, such as "2 files".
func CountOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
