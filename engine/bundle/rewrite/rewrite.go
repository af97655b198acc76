// Package rewrite changes the files and hashes that a manifest lists, and
// keeps the rest as its author typed and saved it.
package rewrite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"chi/engine/bundle"
	"chi/engine/bundle/tree"
	"chi/engine/hint"
	"chi/engine/plain"
)

const hashKey = "sha256"

// An Entry is a file to list with the hash of Data.
type Entry struct {
	bundle.Listed
	Data  []byte
	Event string // for a hook that is not listed yet
}

// Stale returns the files that the manifest lists with a wrong hash, or with none.
func Stale(manifest *bundle.Manifest, files tree.Tree) []Entry {
	var entries []Entry
	for _, listed := range manifest.Listed {
		if file, ok := files[listed.Path]; ok && listed.Line > 0 && (listed.SHA256 == "" || listed.CheckHash("", file.Data) != nil) {
			entries = append(entries, Entry{Listed: listed, Data: file.Data})
		}
	}
	return entries
}

// List returns the manifest with each entry listed under its right hash.
func List(manifest []byte, files []Entry) ([]byte, error) {
	return edit(manifest, func(e *editor, root *yaml.Node) {
		patch := mapping()
		for _, file := range files {
			section := valueOf(patch, string(file.Kind))
			if section == nil {
				section = mapping()
				patch.Content = append(patch.Content, word(string(file.Kind)), section)
			}
			switch hash := quoted(bundle.Hash(file.Data)); {
			case file.Kind == bundle.PluginFile:
				section.Content = []*yaml.Node{word("file"), word(file.Path), word(hashKey), hash}
			case file.Event != "":
				section.Content = append(section.Content, word(file.Name()), mapping(word("event"), word(file.Event), word(hashKey), hash))
			default:
				section.Content = append(section.Content, word(file.Name()), hash)
			}
		}
		e.merge(root, patch)
	})
}

// Unlist returns the manifest without the given paths under files:. It keeps
// comments and order, but not the layout.
func Unlist(manifest []byte, paths []string) ([]byte, error) {
	return edit(manifest, func(_ *editor, root *yaml.Node) {
		files := valueOf(root, string(bundle.OtherFile))
		for _, path := range paths {
			if at := indexOf(files, path); at >= 0 {
				files.Content = slices.Delete(files.Content, at, at+2)
			}
		}
	})
}

// edit has change alter the document and note the same changes to its text.
// The text is used if it then says the same as the document; where the author's
// spelling defeated it, the document is printed afresh.
func edit(manifest []byte, change func(*editor, *yaml.Node)) ([]byte, error) {
	text, err := plain.Decode(manifest)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, byHand()
	}
	e := newEditor(text)
	change(e, document.Content[0])
	var printed strings.Builder
	encoder := yaml.NewEncoder(&printed)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return nil, byHand()
	}
	var want, got any
	if yaml.Unmarshal([]byte(printed.String()), &want) != nil || e.unsafe {
		return nil, byHand()
	}
	if text = e.apply(); yaml.Unmarshal([]byte(text), &got) != nil || !reflect.DeepEqual(got, want) {
		text = printed.String()
	}
	return savedLike(manifest, text), nil
}

func byHand() error {
	return hint.With(errors.New("the manifest is written in a way that chi cannot safely change"),
		"write its files out without anchors and aliases, in one YAML document")
}

// savedLike encodes text with the line endings, encoding and byte-order mark of original.
func savedLike(original []byte, text string) []byte {
	if 2*bytes.Count(original, []byte("\r")) > bytes.Count(original, []byte("\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	var order binary.AppendByteOrder = binary.BigEndian
	switch start := string(original[:min(len(original), 2)]); {
	case start == "\xef\xbb":
		return []byte("\uFEFF" + text)
	case start == "\xff\xfe" || strings.IndexByte(start, 0) == 1:
		order = binary.LittleEndian
	case start != "\xfe\xff" && strings.IndexByte(start, 0) != 0:
		return []byte(text)
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func word(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func quoted(text string) *yaml.Node {
	node := word(text)
	node.Style = yaml.DoubleQuotedStyle
	return node
}

func sameName(a, b string) bool { return strings.TrimPrefix(a, "./") == strings.TrimPrefix(b, "./") }

func indexOf(node *yaml.Node, key string) int {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if sameName(node.Content[i].Value, key) {
			return i
		}
	}
	return -1
}

func valueOf(node *yaml.Node, key string) *yaml.Node {
	if at := indexOf(node, key); at >= 0 {
		return node.Content[at+1]
	}
	return nil
}
