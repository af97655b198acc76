package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	extast "github.com/yuin/goldmark/v2/extension/ast"

	"chi/cmd/chi/internal/tui/style"
)

const (
	columnGap = "  "
	// minColumn is the narrowest that a column is squeezed, before rows are listed instead.
	minColumn = 10
)

type cell struct {
	text  string
	align extast.Alignment
}

func (r renderer) table(table *extast.Table, width int) []string {
	rows := r.rows(table)
	widths, fits := columnWidths(rows, width)
	if !fits && len(rows) > 1 {
		return listRows(rows, width)
	}
	var rules []string
	for _, width := range widths {
		rules = append(rules, strings.Repeat("─", width))
	}
	lines := append(tableRow(rows[0], widths), style.Dim.Paint(strings.Join(rules, columnGap)))
	for _, row := range rows[1:] {
		lines = append(lines, tableRow(row, widths)...)
	}
	return lines
}

// rows returns the header and then the body, all of one length.
func (r renderer) rows(table ast.Node) (rows [][]cell) {
	_ = ast.Walk(table, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		source, isCell := node.(*extast.TableCell)
		if !entering || !isCell {
			return ast.WalkContinue, nil
		}
		if node.PreviousSibling() == nil {
			rows = append(rows, nil)
		}
		text := strings.NewReplacer("<br>", "\n", "<br/>", "\n", "\t", " ").Replace(r.inlines(source))
		if len(rows) == 1 {
			text = style.Bold.Paint(text)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], cell{text, source.Alignment})
		return ast.WalkSkipChildren, nil
	})
	for i, row := range rows {
		rows[i] = append(row, make([]cell, len(rows[0]))...)[:len(rows[0])]
	}
	return rows
}

// columnWidths narrows the widest columns until the table fits.
func columnWidths(rows [][]cell, room int) (widths []int, fits bool) {
	widths = make([]int, len(rows[0]))
	total := len(columnGap) * (len(widths) - 1)
	for column := range widths {
		for _, row := range rows {
			for line := range strings.SplitSeq(row[column].text, "\n") {
				widths[column] = max(widths[column], min(style.Width(line), room), 1)
			}
		}
		total += widths[column]
	}
	for ; total > room; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minColumn {
			return widths, false
		}
		widths[widest]--
	}
	return widths, true
}

func tableRow(row []cell, widths []int) []string {
	wrapped, height := make([][]string, len(row)), 0
	for column, cell := range row {
		wrapped[column] = style.Wrap(cell.text, widths[column])
		height = max(height, len(wrapped[column]))
	}
	lines := make([]string, height)
	for i := range lines {
		parts := make([]string, len(row))
		for column, cell := range row {
			if i < len(wrapped[column]) {
				parts[column] = wrapped[column][i]
			}
			parts[column] = aligned(parts[column], widths[column], cell.align)
		}
		lines[i] = strings.TrimRight(strings.Join(parts, columnGap), " ")
	}
	return lines
}

func aligned(text string, width int, align extast.Alignment) string {
	spare := max(width-style.Width(text), 0)
	switch align {
	case extast.AlignRight:
		text = strings.Repeat(" ", spare) + text
	case extast.AlignCenter:
		text = strings.Repeat(" ", spare/2) + text
	}
	return style.Pad(text, width)
}

// listRows shows a table that is too wide as a paragraph for each row.
func listRows(rows [][]cell, width int) []string {
	var lines []string
	for _, row := range rows[1:] {
		lines = append(lines, "")
		for column, cell := range row {
			lines = append(lines, style.Wrap(rows[0][column].text+": "+cell.text, width)...)
		}
	}
	return lines[1:]
}
