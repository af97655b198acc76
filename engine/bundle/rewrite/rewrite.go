// Package rewrite changes the files and hashes that a manifest lists, and
// keeps the rest as its author typed and saved it.
package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"chi/engine/bundle"
	"chi/engine/bundle/tree"
	"chi/engine/hint"
	"chi/engine/yamlfile/yamledit"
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
	return edit(manifest, func(root *yaml.Node) *yaml.Node {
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
		respell(patch, root)
		return patch
	})
}

// Unlist returns the manifest without the given paths of one kind. It keeps
// comments and order, but not the layout.
func Unlist(manifest []byte, kind bundle.Kind, paths []string) ([]byte, error) {
	return edit(manifest, func(root *yaml.Node) *yaml.Node {
		gone := map[string]bool{}
		for _, path := range paths {
			gone[strings.TrimPrefix(path, kind.Folder())] = true
		}
		if files := valueOf(root, string(kind)); files != nil && files.Kind == yaml.MappingNode {
			var kept []*yaml.Node
			for pair := range slices.Chunk(files.Content, 2) {
				if !gone[strings.TrimPrefix(pair[0].Value, "./")] {
					kept = append(kept, pair...)
				}
			}
			files.Content = kept
			if len(kept) == 0 && kind != bundle.OtherFile { // an empty files: has a meaning
				at := slices.Index(root.Content, files)
				root.Content = slices.Delete(root.Content, at-1, at+1)
			}
		}
		return mapping()
	})
}

// edit sets the keys of the mapping that change returns.
func edit(manifest []byte, change func(root *yaml.Node) *yaml.Node) ([]byte, error) {
	edited, err := yamledit.Edit(manifest, change)
	if errors.Is(err, yamledit.ErrUnsafe) {
		return nil, hint.With(fmt.Errorf("the manifest is %w", err), "write its files out without anchors and aliases, in one YAML document")
	}
	return edited, err
}

// respell fits patch to the author's spelling in node: a path may start with
// ./, and a hash may stand in a mapping.
func respell(patch, node *yaml.Node) {
	places := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		places[strings.TrimPrefix(node.Content[i].Value, "./")] = i
	}
	for pair := range slices.Chunk(patch.Content, 2) {
		at, listed := places[pair[0].Value]
		if !listed {
			continue
		}
		pair[0].Value = node.Content[at].Value
		switch old, value := node.Content[at+1], pair[1]; {
		case old.Kind == yaml.MappingNode && value.Kind == yaml.MappingNode:
			respell(value, old)
		case old.Kind == yaml.MappingNode:
			pair[1] = mapping(word(hashKey), value)
		case sameName(old.Value, value.Value):
			value.Value = old.Value
		}
	}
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

func valueOf(node *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}
