package files

import (
	"bytes"
	"errors"
	"fmt"

	"chi/engine/disk"
	"chi/engine/hint"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// sniffSize is how much of a file's start decides whether it is text, as in git.
const sniffSize = 8000

var errNotText = errors.New("not text")

// utf16Of returns the encoding of a file that starts with a UTF-16 byte-order
// mark, or nil. The mark stays in the text, and so survives an edit.
func utf16Of(start []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(start, []byte("\xFF\xFE\x00\x00")): // UTF-32
	case bytes.HasPrefix(start, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// checkText returns an error if a file that starts so is binary.
func checkText(path string, start []byte) error {
	if utf16Of(start) == nil && bytes.IndexByte(start[:min(len(start), sniffSize)], 0) >= 0 {
		return hint.With(fmt.Errorf("%s is %w: it holds binary data", path, errNotText), "use execute with a program that knows its format, or file, strings or xxd")
	}
	return nil
}

// A document is a whole text file, and the way back to its bytes.
type document struct {
	text  string // UTF-16 is decoded; other bytes are as they are
	utf16 encoding.Encoding
}

func load(path string, limit int64) (document, error) {
	file, err := open(path)
	if err != nil {
		return document{}, err
	}
	defer file.Close()
	data, err := disk.ReadOpen(file, limit)
	if err != nil {
		return document{}, hint.With(err, "change it with execute, for example with sed")
	}
	d := document{utf16: utf16Of(data)}
	if d.utf16 == nil {
		d.text = string(data)
		return d, checkText(path, data)
	}
	d.text, _ = d.utf16.NewDecoder().String(string(data)) // damage is replaced, and shows below
	if again, err := d.encode(d.text); err != nil || !bytes.Equal(again, data) {
		return document{}, hint.With(fmt.Errorf("%s is %w: it is damaged UTF-16", path, errNotText), "convert it with execute and iconv, or replace it with write")
	}
	return d, nil
}

// encode returns text in the document's encoding.
func (d document) encode(text string) ([]byte, error) {
	if d.utf16 == nil {
		return []byte(text), nil
	}
	return d.utf16.NewEncoder().Bytes([]byte(text))
}
