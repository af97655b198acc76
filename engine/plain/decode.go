package plain

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewDecoder returns chi's one way from bytes to text. A byte-order mark picks
// UTF-8 or UTF-16, and is dropped. Bytes without one pass as they are.
func NewDecoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// UTF16Of returns the encoding that writes text back as data was saved, if that starts
// with a UTF-16 byte-order mark, and otherwise nil. It adds no mark of its own.
func UTF16Of(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xFF\xFE\x00\x00")): // UTF-32
	case bytes.HasPrefix(data, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Decode returns the text of a file as UTF-8 with \n, whatever its line endings.
// It is for settings and code: an *EncodingError reports any byte that is not text.
func Decode(data []byte) (string, error) { return checked(decode(data)) }

// DecodeProse is Decode for text in which a stray byte is no reason to lose the rest: each becomes U+FFFD.
func DecodeProse(data []byte) (string, error) { return checked(Text(data)) }

// Text is DecodeProse for data that need not be text at all. It keeps NUL bytes.
func Text(data []byte) string { return strings.ToValidUTF8(decode(data), "\uFFFD") }

func decode(data []byte) string {
	decoded, _, _ := transform.Bytes(NewDecoder(), data) // it replaces damage, and never fails
	text := strings.TrimLeft(string(decoded), "\uFEFF")  // some programs add a second mark
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text
}

func checked(text string) (string, error) {
	if before, _, binary := strings.Cut(text, "\x00"); binary {
		line := 1 + strings.Count(before, "\n")
		return "", &EncodingError{Line: line, error: errors.New("the text holds NUL bytes, as binary data or UTF-16 without a byte-order mark does")}
	}
	if utf8.ValidString(text) {
		return text, nil
	}
	number := 1
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) {
			break
		}
		number++
	}
	return "", &EncodingError{Line: number, error: errors.New("the text is not UTF-8 or UTF-16")}
}

// An EncodingError says where a file stops being text that chi can read.
type EncodingError struct {
	error
	Line int
}

// Remedy is the error's hint.
func (*EncodingError) Remedy() string { return "save it as UTF-8" }
