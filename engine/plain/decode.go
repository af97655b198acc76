package plain

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode returns the text of a file however an editor saved it: UTF-8 or
// UTF-16, with or without a byte-order mark, with any line endings. The result
// is UTF-8 with \n. An *EncodingError reports anything else.
func Decode(data []byte) (string, error) {
	text := string(data)
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", &EncodingError{Line: 1, error: errors.New("the file looks like UTF-16 but is cut short")}
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text = strings.TrimLeft(text, "\uFEFF")
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	}
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text, nil
	}
	number := 1
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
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

// utf16Order recognises UTF-16 by its mark, or by an ASCII first character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}
