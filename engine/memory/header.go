package memory

import (
	"strings"

	"chi/engine/yamlfile"
)

// A header is what the start of a memory says about it.
type header struct {
	description string // from the front matter
	title       string // the first heading or line after it
	// manual marks a skill that only the user may bring in.
	manual bool
}

func parseHeader(text string) header {
	front, body := splitFrontMatter(text)
	h := header{title: firstLine(body)}
	if front == "" {
		return h
	}
	if file, err := yamlfile.Parse("front matter", []byte(front)); err == nil {
		_ = file.Root.Get("disable-model-invocation").Decode(&h.manual) // anything but true is false
		if file.Root.Get("description").Decode(&h.description) == nil {
			h.description = strings.TrimSpace(h.description)
			return h
		}
	}
	// Other agents accept front matter that is not quite YAML, such as "description: Use when: …".
	for line := range strings.Lines(front) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "description":
			h.description = strings.TrimSpace(value)
		case "disable-model-invocation":
			h.manual = strings.TrimSpace(value) == "true"
		}
	}
	return h
}

// splitFrontMatter takes off what stands between two lines of --- at the top.
func splitFrontMatter(text string) (front, body string) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return rest[:end], rest[end+len(line):]
		}
		end += len(line)
	}
	return "", text
}

// firstLine returns the first line that says something, without a heading's or a list's marks.
func firstLine(body string) string {
	for body != "" {
		body = strings.TrimSpace(body)
		if strings.HasPrefix(body, "<!--") {
			_, body, _ = strings.Cut(body, "-->")
			continue
		}
		var line string
		line, body, _ = strings.Cut(body, "\n")
		if strings.Trim(line, "#-=*_> \t") == "" || strings.HasPrefix(line, "```") {
			continue
		}
		if marks, rest, _ := strings.Cut(line, " "); strings.Trim(marks, "#-*>") == "" {
			return rest
		}
		return line
	}
	return ""
}
