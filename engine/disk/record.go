package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"chi/engine/hint"
)

// Errors wrapped by ReadRecord.
var (
	ErrNewer   = errors.New("written by a newer chi")
	ErrDamaged = errors.New("damaged")
)

const maxRecordBytes = 64 << 20

// ReadRecord decodes the JSON object at path, whose "format" field must be
// between 1 and newest. It never changes the file.
func ReadRecord(path string, newest int, into any) error {
	data, err := Read(path, maxRecordBytes)
	if err != nil {
		return err
	}
	format, err := formatOf(data)
	if err != nil {
		return fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
	}
	if err := CheckFormat(path, format, newest); err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
	}
	return nil
}

// formatOf reads a record's version. chi writes it first, which spares a pass over the rest.
func formatOf(data []byte) (int, error) {
	var header struct {
		Format int `json:"format"`
	}
	start := json.NewDecoder(bytes.NewReader(data))
	brace, _ := start.Token()
	if key, _ := start.Token(); brace == json.Delim('{') && key == "format" && start.Decode(&header.Format) == nil {
		return header.Format, nil
	}
	err := json.Unmarshal(data, &header)
	return header.Format, err
}

// CheckFormat refuses a stored format version that this chi cannot read.
func CheckFormat(path string, format, newest int) error {
	switch {
	case format > newest:
		err := fmt.Errorf("%s was %w (format %d; this one reads up to %d)", path, ErrNewer, format, newest)
		return hint.With(err, "upgrade chi; the file was left as it is")
	case format < 1:
		return fmt.Errorf("%s is %w: it names no format version", path, ErrDamaged)
	}
	return nil
}

// WriteRecord replaces path with record as JSON. The record carries its own
// "format" field.
func WriteRecord(path string, record any) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return Replace(path, append(data, '\n'), FileMode)
}
