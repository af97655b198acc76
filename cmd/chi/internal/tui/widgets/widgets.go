// Package widgets shows what bundles have pinned above the editor.
package widgets

import (
	"cmp"
	"slices"
	"strings"

	"chi/cmd/chi/internal/tui/markdown"
	"chi/cmd/chi/internal/tui/style"
	"chi/engine/event"
	"chi/engine/plain"
)

// maxRows is the height of one widget, its heading included.
const maxRows = 12

// A Board is the widgets, by bundle and then by ID. The zero value is empty.
type Board struct{ widgets []*widget }

type widget struct {
	event.Widget
	// body is laid out for width.
	body  []string
	width int
}

// Apply keeps what e changes.
func (b *Board) Apply(e event.Event) {
	changed, ok := e.(event.Widget)
	if !ok {
		return
	}
	index, found := slices.BinarySearchFunc(b.widgets, changed, func(w *widget, other event.Widget) int {
		return cmp.Or(strings.Compare(w.Bundle, other.Bundle), strings.Compare(w.ID, other.ID))
	})
	if found {
		b.widgets = slices.Delete(b.widgets, index, index+1)
	}
	if changed.Markdown != "" {
		b.widgets = slices.Insert(b.widgets, index, &widget{Widget: changed})
	}
}

// View returns at most height rows. Each widget gets an equal share, and what a short one leaves goes to the others.
func (b *Board) View(width, height int) (rows []string) {
	shown, hidden := b.widgets, 0
	if len(shown) > height {
		if height < 1 {
			return nil
		}
		height--
		shown, hidden = shown[:height], len(shown)-height
	}
	shares := make([]int, len(shown))
	for round := range maxRows {
		for i, w := range shown {
			if height > 0 && round <= len(w.layOut(width)) {
				shares[i]++
				height--
			}
		}
	}
	for i, w := range shown {
		rows = append(rows, w.view(width, shares[i])...)
	}
	if hidden > 0 {
		rows = append(rows, style.Fit(style.Dim.Paint("… "+style.Count(hidden, "more widget")), width))
	}
	return rows
}

func (w *widget) layOut(width int) []string {
	if w.width != width {
		w.body, w.width = style.Break(strings.Join(markdown.Render(w.Markdown, width-2), "\n"), width-2), width
	}
	return w.body
}

// view puts a bar before each row, so that none can pass for chi's own.
func (w *widget) view(width, height int) []string {
	body, heading := w.layOut(width), style.Dim.Paint("╭ ")+style.Magenta.Paint("["+plain.Line(w.Bundle, 100)+"]")
	if cut := len(body) - (height - 1); cut > 0 {
		body, heading = body[:height-1], heading+style.Dim.Paint(" "+style.Count(cut, "more line")+" not shown")
	}
	bar := style.Dim.Paint("│") + " "
	return append([]string{style.Fit(heading, width)}, style.Prefix(bar, bar, slices.Clone(body))...)
}
