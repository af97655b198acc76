// Package yamledit changes a YAML file that a user wrote, and keeps the rest as
// they typed and saved it: comments, order, layout, line endings and encoding.
package yamledit

import (
	"bytes"
	"errors"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"chi/engine/plain"
)

// ErrUnsafe is the error for a file that is no mapping, and for a change that
// would replace a list or a mapping, or reach what an anchor shares.
var ErrUnsafe = errors.New("written in a way that chi cannot safely change")

// Edit sets the keys of the mapping that change returns, merging mappings at
// every depth. New keys go last.
//
// The text is spliced, and used if it then says what it should. Where the
// user's spelling defeats that, or change alters root itself, the document is
// printed afresh, which keeps comments and order but not the layout.
func Edit(original []byte, change func(root *yaml.Node) (patch *yaml.Node)) ([]byte, error) {
	text, err := plain.Decode(original)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil, ErrUnsafe
	}
	blank := len(document.Content) == 0 || document.Content[0].Tag == "!!null"
	if blank {
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, ErrUnsafe
	}
	e := newEditor(text)
	e.merge(root, change(root))

	printed := render(&document, false) + "\n"
	var want, got any
	if e.unsafe || yaml.Unmarshal([]byte(printed), &want) != nil || want == nil {
		return nil, ErrUnsafe
	}
	switch text = e.apply(); {
	case yaml.Unmarshal([]byte(text), &got) == nil && reflect.DeepEqual(got, want):
		return savedLike(original, text), nil
	case blank: // printing would lose its comments
		return nil, ErrUnsafe
	}
	return savedLike(original, printed), nil
}

// savedLike encodes text with the line endings, encoding and byte-order mark of original.
func savedLike(original []byte, text string) []byte {
	if 2*bytes.Count(original, []byte("\r")) > bytes.Count(original, []byte("\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(original, []byte("\uFEFF")) {
		return []byte("\uFEFF" + text)
	}
	data := []byte(text)
	if utf16 := plain.UTF16Of(original); utf16 != nil {
		data, _ = utf16.NewEncoder().Bytes([]byte("\uFEFF" + text)) // UTF-16 has every character
	}
	return data
}
