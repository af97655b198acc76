package editor

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/clipperhouse/uax29/v2/graphemes"

	"chi/cmd/chi/internal/tui/style"
	"chi/engine/plain"
)

// window is how much of the draft on each side of the cursor is laid out.
const window = 8 << 10

// A row is the part of the draft that one line of the screen shows.
type row struct{ start, end int }

func shown(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// rows wraps the draft near the cursor between words, and finds the cursor's row.
// It leaves the last cell free for the cursor.
func (e *Editor) rows(width int) (rows []row, current int) {
	at := e.cursor - len(plain.Tail(e.BeforeCursor(), window))
	end := e.cursor + len(plain.Head(e.text[e.cursor:], window))
	start, afterSpace, used := at, at, 0
	for each := graphemes.FromString(e.text[at:end]); each.Next(); {
		character := each.Value()
		cells := style.Width(shown(character))
		if used+cells >= width && at > start {
			if afterSpace <= start {
				afterSpace = at
			}
			rows = append(rows, row{start, afterSpace})
			start, used = afterSpace, style.Width(shown(e.text[afterSpace:at]))
		}
		at, used = at+len(character), used+cells
		switch character {
		case "\n":
			rows = append(rows, row{start, at - 1})
			start, used = at, 0
		case " ":
			afterSpace = at
		}
	}
	rows = append(rows, row{start, end})
	if next := slices.IndexFunc(rows, func(r row) bool { return r.start > e.cursor }); next > 0 {
		return rows, next - 1
	}
	return rows, len(rows) - 1
}

// View returns at most height lines around the cursor, and the cursor's place in them.
func (e *Editor) View(width, height int) (lines []string, cursor tea.Position) {
	rows, current := e.rows(width)
	height = max(height, 1)
	first := max(min(current-height/2, len(rows)-height), 0)
	for _, row := range rows[first:min(first+height, len(rows))] {
		line := shown(e.text[row.start:row.end])
		for i := 0; i < len(e.pastes); i += 2 {
			line = strings.ReplaceAll(line, e.pastes[i], style.Accent.Paint(e.pastes[i]))
		}
		lines = append(lines, line)
	}
	return lines, tea.Position{X: style.Width(shown(e.text[rows[current].start:e.cursor])), Y: current - first}
}

// MoveRow moves the cursor down by a number of rows, and reports whether there is such a row.
func (e *Editor) MoveRow(by, width int) bool {
	rows, current := e.rows(width)
	if current+by < 0 || current+by >= len(rows) {
		return false
	}
	column, target := style.Width(shown(e.text[rows[current].start:e.cursor])), rows[current+by]
	wrapped := target.end < len(e.text) && e.text[target.end] != '\n' // its end is the next row's start
	e.cursor = target.start
	for each := graphemes.FromString(e.text[target.start:target.end]); each.Next(); {
		column -= style.Width(shown(each.Value()))
		if column < 0 || wrapped && e.cursor+len(each.Value()) == target.end {
			break
		}
		e.cursor += len(each.Value())
	}
	return true
}
