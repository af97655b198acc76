package files

import (
	"bytes"
	"errors"
	"fmt"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// sniffSize is how much of a file's start decides whether it is text, as in git.
const sniffSize = 8000

var errNotText = errors.New("not text")

// checkText returns an error if a file that starts so is binary.
func checkText(path string, start []byte) error {
	if plain.UTF16Of(start) == nil && bytes.IndexByte(start[:min(len(start), sniffSize)], 0) >= 0 {
		return hint.With(fmt.Errorf("%s is %w: it holds binary data", path, errNotText), "use execute with a program that knows its format, or file, strings or xxd; if it is UTF-16 without a byte-order mark, save it as UTF-8")
	}
	return nil
}

// A document is a whole text file, and the way back to its bytes.
type document struct {
	data  []byte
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
	d := document{data: data, utf16: plain.UTF16Of(data)}
	if d.utf16 == nil {
		d.text = string(data)
		return d, checkText(path, data)
	}
	text, _, _ := transform.Bytes(plain.NewDecoder(), data) // damage is replaced, and shows below
	d.text = byteOrderMark + string(text)
	if again, err := d.encode(d.text); err != nil || !bytes.Equal(again, data) {
		return document{}, hint.With(fmt.Errorf("%s is %w: it is damaged UTF-16", path, errNotText), "convert it with execute and iconv")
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
