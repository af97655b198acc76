package style

import "strings"

// Diff colours the hunks of a unified diff, which must be clean, and counts its changed lines.
func Diff(diff string) (lines []string, added, removed int) {
	lines = strings.Split(strings.TrimRight(diff, "\n"), "\n")
	if len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		lines = lines[2:]
	}
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "+"):
			lines[i] = Green.Paint(line)
			added++
		case strings.HasPrefix(line, "-"):
			lines[i] = Red.Paint(line)
			removed++
		case !strings.HasPrefix(line, " "):
			lines[i] = Dim.Paint(line)
		}
	}
	return lines, added, removed
}
