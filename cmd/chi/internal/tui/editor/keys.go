package editor

import (
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// Press applies a key that types, moves or deletes, and reports whether it was one.
func (e *Editor) Press(key tea.KeyPressMsg) bool {
	if key.Text != "" {
		e.Insert(key.Text)
		return true
	}
	switch key.String() {
	case "shift+enter", "alt+enter", "ctrl+enter", "ctrl+j":
		e.Insert("\n")
	case "left", "ctrl+b":
		e.cursor = e.left()
	case "right", "ctrl+f":
		e.cursor = e.right()
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = e.wordStart(isWord)
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = e.lineStart()
	case "end", "ctrl+e":
		e.cursor = e.lineEnd()
	case "backspace", "shift+backspace", "ctrl+h":
		e.cut(e.left())
	case "delete", "ctrl+d":
		e.cut(e.right())
	case "ctrl+w":
		e.kill(e.wordStart(not(unicode.IsSpace)))
	case "alt+backspace", "ctrl+backspace":
		e.kill(e.wordStart(isWord))
	case "alt+d":
		e.kill(e.wordEnd())
	case "ctrl+u":
		e.kill(e.lineStart())
	case "ctrl+k":
		e.kill(max(e.lineEnd(), e.right()))
	case "ctrl+y":
		e.recall(e.killed)
	default:
		return false
	}
	return true
}

// Clear empties the draft. Ctrl-Y brings it back.
func (e *Editor) Clear() { e.killed, e.text, e.cursor = e.text, "", 0 }

func (e *Editor) kill(offset int) {
	if offset != e.cursor {
		e.killed = e.cut(offset)
	}
}
