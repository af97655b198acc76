package openai

import (
	"bytes"
	"encoding/json"
	"strings"
)

// An inline is the replay of a message whose thoughts came inside its content.
type inline struct {
	Form      string `json:"inline"`
	Signature string `json:"signature,omitempty"`
}

// The forms of thoughts inside content.
const (
	inTags   = "tags"
	inChunks = "chunks"
)

func inlineOf(replay json.RawMessage) (found inline) {
	if bytes.HasPrefix(replay, []byte(`{"inline"`)) {
		_ = json.Unmarshal(replay, &found) // without a form, the thoughts stay out
	}
	return found
}

const (
	openTag  = "<think>"
	closeTag = "</think>"
	blanks   = " \t\r\n"
)

// A tagSplitter tells thoughts from the answer in a stream of text that opens
// with <think>. A tag anywhere else is part of the answer.
type tagSplitter struct {
	place int
	// blank is the white space before the first word, and held what may be the start of a tag.
	blank []byte
	held  string
}

// The places in the text.
const (
	atStart = iota
	inThought
	afterThought
	inAnswer
)

// split takes the next piece, and returns what is now known to be thought and answer.
func (s *tagSplitter) split(piece string) (thought, said string) {
	text := s.held + piece
	s.held = ""
	if s.place == atStart {
		word := strings.TrimLeft(text, blanks)
		s.blank = append(s.blank, text[:len(text)-len(word)]...)
		var opened bool
		switch text, opened = strings.CutPrefix(word, openTag); {
		case opened:
			s.place = inThought
		case strings.HasPrefix(openTag, word):
			s.held = word
			return "", ""
		default:
			s.place, text = inAnswer, string(s.blank)+word
		}
	}
	if s.place == inThought {
		var closed bool
		if thought, text, closed = strings.Cut(text, closeTag); !closed {
			if start := strings.LastIndexByte(thought, '<'); start >= 0 && strings.HasPrefix(closeTag, thought[start:]) {
				thought, s.held = thought[:start], thought[start:]
			}
			return thought, ""
		}
		s.place = afterThought
	}
	if s.place == afterThought {
		if text = strings.TrimLeft(text, "\r\n"); text != "" {
			s.place = inAnswer
		}
	}
	return thought, text
}

// rest returns what is still held when the text ends.
func (s *tagSplitter) rest() (thought, said string) {
	if s.place == atStart {
		return "", string(s.blank) + s.held
	}
	return s.held, ""
}

// cutUnopened splits the text of a model whose chat template wrote the opening tag for it.
// So that an answer can speak of the closing tag, it counts only on a line of its own, outside a code block.
func cutUnopened(text string) (thought, said string, found bool) {
	thought, said, found = strings.Cut("\n"+text+"\n", "\n"+closeTag+"\n")
	if !found || strings.Contains(thought, openTag) || strings.Count(thought, "```")%2 == 1 {
		return "", text, false
	}
	return strings.TrimPrefix(thought+"\n", "\n"), strings.TrimLeft(strings.TrimSuffix(said, "\n"), "\r\n"), true
}
