package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

// An output is what a command, a provider or a push gave, cleaned.
type output struct {
	text, summary, hint string
	wake                bool
}

// An envelope is a JSON object that may be {text, summary, wake, hint}.
type envelope map[string]json.RawMessage

// parseOutput reads what a command printed. JSON that is anything but an
// envelope is text like any other, since many programs print their data so.
func parseOutput(data []byte) (output, error) {
	if len(data) > MaxBytes {
		return output{}, tooMuch()
	}
	text, err := plain.Decode(data)
	if err != nil && bytes.IndexByte(data, 0) >= 0 {
		return output{}, hint.With(errors.New("the output is not text"), "convert it to UTF-8 or UTF-16 text first")
	} else if err != nil {
		text = string(data) // such as Latin-1, of which cleaning keeps the most
	}
	var fields envelope
	if json.Unmarshal([]byte(text), &fields) == nil && fields.hasText() && fields.stranger() == "" {
		return fields.open()
	}
	return output{text: text}.cleaned()
}

// parseReturned reads the value that a provider's script returned.
func parseReturned(value json.RawMessage) (output, error) {
	const remedy = "return a string, or {text, summary, wake, hint}"
	var out output
	var fields envelope
	var err error
	switch {
	case bytes.HasPrefix(value, []byte(`"`)):
		err = json.Unmarshal(value, &out.text)
	case json.Unmarshal(value, &fields) != nil || !fields.hasText():
		err = hint.With(errors.New("the provider returned no text"), remedy)
	case fields.stranger() != "":
		err = hint.With(fmt.Errorf("the provider returned the unknown key %s", fields.stranger()), remedy)
	default:
		out, err = fields.open()
	}
	if len(out.text) > MaxBytes {
		err = tooMuch()
	}
	if err != nil {
		return output{}, err
	}
	return out.cleaned()
}

func (e envelope) hasText() bool { return bytes.HasPrefix(e["text"], []byte(`"`)) }

// stranger returns, quoted, the first key that an envelope does not have, or "".
func (e envelope) stranger() string {
	for _, key := range slices.Sorted(maps.Keys(e)) {
		if !slices.Contains([]string{"text", "summary", "wake", "hint"}, key) {
			return fmt.Sprintf("%q", plain.Clip(key, 80))
		}
	}
	return ""
}

func (e envelope) open() (output, error) {
	field := func(key, want string, into any) error {
		if value, given := e[key]; given && json.Unmarshal(value, into) != nil {
			return fmt.Errorf("the output's %s must be %s", key, want)
		}
		return nil
	}
	var out output
	err := cmp.Or(field("text", "a string", &out.text), field("summary", "a string", &out.summary),
		field("hint", "a string", &out.hint), field("wake", "true or false", &out.wake))
	if err != nil {
		return output{}, err
	}
	return out.cleaned()
}

func (o output) cleaned() (output, error) {
	o.text = plain.Clean(o.text)
	o.summary, o.hint = plain.Line(o.summary, maxLineBytes), plain.Line(o.hint, maxLineBytes)
	if strings.TrimSpace(o.text) == "" {
		return output{}, hint.With(errors.New("the output is empty"), `give a line such as "none" when there is nothing to report`)
	}
	return o, nil
}

func tooMuch() error {
	return hint.With(fmt.Errorf("the output is larger than %s", disk.Size(MaxBytes)), "keep the part that matters, as with tail or grep")
}
