package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

// An Output is what a command, a provider or a push gave, cleaned.
type Output struct {
	Text, Summary, Hint string
	Wake                bool
}

// An envelope is a JSON object that may be {text, summary, wake, hint}.
type envelope map[string]json.RawMessage

// parseOutput reads what a command printed. JSON that is anything but an
// envelope is text like any other, since many programs print their data so.
func parseOutput(data []byte) (Output, error) {
	if len(data) > MaxBytes {
		return Output{}, tooMuch()
	}
	text, err := plain.DecodeProse(data)
	if err != nil {
		return Output{}, hint.With(errors.New("the output is not text"), "convert it to UTF-8 first")
	}
	var fields envelope
	if json.Unmarshal([]byte(text), &fields) == nil && fields.hasText() && fields.stranger() == "" {
		return fields.open()
	}
	return Output{Text: text}.cleaned()
}

// MissedEnvelope reports whether a stored text seems to have been meant as {text, summary, wake, hint}.
func MissedEnvelope(text string) bool {
	return regexp.MustCompile(`"text"\s*:`).MatchString(text) && regexp.MustCompile(`"(summary|wake|hint)"\s*:`).MatchString(text)
}

// parseReturned reads the value that a provider's script returned.
func parseReturned(value json.RawMessage) (Output, error) {
	const remedy = "return a string, or {text, summary, wake, hint}"
	var out Output
	var fields envelope
	var err error
	switch {
	case bytes.HasPrefix(value, []byte(`"`)):
		err = json.Unmarshal(value, &out.Text)
	case json.Unmarshal(value, &fields) != nil || !fields.hasText():
		err = hint.With(errors.New("the provider returned no text"), remedy)
	case fields.stranger() != "":
		err = hint.With(fmt.Errorf("the provider returned the unknown key %s", fields.stranger()), remedy)
	default:
		out, err = fields.open()
	}
	if len(out.Text) > MaxBytes {
		err = tooMuch()
	}
	if err != nil {
		return Output{}, err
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

func (e envelope) open() (Output, error) {
	field := func(key, want string, into any) error {
		if value, given := e[key]; given && json.Unmarshal(value, into) != nil {
			return fmt.Errorf("the output's %s must be %s", key, want)
		}
		return nil
	}
	var out Output
	err := cmp.Or(field("text", "a string", &out.Text), field("summary", "a string", &out.Summary),
		field("hint", "a string", &out.Hint), field("wake", "true or false", &out.Wake))
	if err != nil {
		return Output{}, err
	}
	return out.cleaned()
}

func (o Output) cleaned() (Output, error) {
	o.Text = plain.Clean(o.Text)
	o.Summary, o.Hint = plain.Line(o.Summary, maxLineBytes), plain.Line(o.Hint, maxLineBytes)
	if strings.TrimSpace(o.Text) == "" {
		return Output{}, hint.With(errors.New("the output is empty"), `give a line such as "none" when there is nothing to report`)
	}
	return o, nil
}

func tooMuch() error {
	return hint.With(fmt.Errorf("the output is larger than %s", disk.Size(MaxBytes)), "keep the part that matters, as with tail or grep")
}
