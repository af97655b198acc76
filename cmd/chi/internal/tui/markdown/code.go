package markdown

import (
	"slices"
	"strings"
	"unicode"

	"chi/cmd/chi/internal/tui/style"
)

const keywords = " async await break case catch class const continue def defer do done elif else enum esac except export extends" +
	" false False fi finally fn for from func function if impl import in interface let match mut new nil None null package" +
	" pub raise range return select static struct switch then throw trait true True try type use var while with yield "

// code leaves long lines for the terminal to wrap, so that they are copied whole.
func code(text, language string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\t", "    "), "\n"), "\n")
	comment := commentMark(strings.ToLower(language))
	for i, line := range lines {
		switch {
		case language == "diff":
			painted, _, _ := style.Diff(line)
			lines[i] = painted[0]
		case comment != "":
			lines[i] = highlight(line, comment)
		}
	}
	return style.Prefix("  ", "  ", lines)
}

// commentMark returns "" for a language that is left uncoloured.
func commentMark(language string) string {
	for mark, languages := range map[string]string{
		"//": "c c++ cpp cs csharp dart go java javascript js json jsonc jsx kotlin php rs rust scala swift ts tsx typescript zig",
		"#":  "bash dockerfile makefile perl py python rb ruby sh shell toml yaml yml zsh",
		"--": "haskell lua sql",
	} {
		if slices.Contains(strings.Fields(languages), language) {
			return mark
		}
	}
	return ""
}

// highlight colours the comments, strings and keywords that one line shows by itself.
func highlight(line, comment string) string {
	var out strings.Builder
	for afterSpace := true; line != ""; {
		if afterSpace && strings.HasPrefix(line, comment) {
			return out.String() + style.Dim.Paint(line)
		}
		length, look := token(line)
		out.WriteString(look.Paint(line[:length]))
		afterSpace, line = line[length-1] == ' ', line[length:]
	}
	return out.String()
}

// token measures the string, word or byte that line starts with.
func token(line string) (length int, look style.Style) {
	if quote := line[0]; quote == '"' || quote == '\'' || quote == '`' {
		for i := 1; i < len(line); i++ {
			switch line[i] {
			case '\\':
				i++
			case quote:
				return i + 1, style.Green
			}
		}
	}
	word := line[:len(line)-len(strings.TrimLeftFunc(line, func(r rune) bool {
		return r == '_' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
	}))]
	if word != "" && strings.Contains(keywords, " "+word+" ") {
		return len(word), style.Magenta
	}
	return max(len(word), 1), style.Plain
}
