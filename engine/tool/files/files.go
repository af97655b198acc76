// Package files is the read, write and edit tools.
package files

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/tool"
)

// Tools returns read, write and edit for a session that works in cwd.
func Tools(cwd, home string) []tool.Tool {
	w := &workspace{cwd: cwd, home: home}
	return []tool.Tool{{
		Name:        "read",
		Description: "Read a text file, in pages if long, or see an image.",
		Schema: schema(`"path"`, `"offset":{"type":"integer","minimum":1,"description":"First line, from 1"},`+
			`"limit":{"type":"integer","minimum":1,"description":"Lines, default 2000"}`),
		Targets: w.targets(false),
		Run:     w.read,
	}, {
		Name:        "write",
		Description: "Create or overwrite a file, making its folders.",
		Schema:      schema(`"path","content"`, `"content":{"type":"string"}`),
		Targets:     w.targets(true),
		Preview:     w.previewWrite,
		Run:         tool.Text(w.changing(write)),
	}, {
		Name:        "edit",
		Description: "Replace old_text in a file. It must match exactly, whitespace too, and only once unless replace_all.",
		Schema: schema(`"path","old_text","new_text"`,
			`"old_text":{"type":"string","minLength":1},"new_text":{"type":"string"},"replace_all":{"type":"boolean"}`),
		Targets: w.targets(true),
		Preview: w.previewEdit,
		Run:     tool.Text(w.changing(edit)),
	}}
}

func schema(required, properties string) *tool.Schema {
	return tool.NewSchema(`{"type":"object","required":[` + required + `],"additionalProperties":false,` +
		`"properties":{"path":{"type":"string","minLength":1},` + properties + `}}`)
}

type workspace struct {
	cwd, home string
	changes   sync.Mutex // so that one edit cannot undo another
}

// A call holds the arguments of any of the three tools.
type call struct {
	Path string `json:"path"` // as the model wrote it
	abs  string // what the guard judges and the tool opens

	// To JSON Schema, 1e3 and 5.0 are integers too.
	Offset float64 `json:"offset"`
	Limit  float64 `json:"limit"`

	Content string `json:"content"`

	OldText    string `json:"old_text"`
	NewText    string `json:"new_text"`
	ReplaceAll bool   `json:"replace_all"`
}

func (w *workspace) decode(args json.RawMessage) (call, error) {
	var c call
	err := json.Unmarshal(args, &c)
	c.abs = fspath.Abs(c.Path, w.cwd, w.home)
	return c, err
}

func (w *workspace) targets(writes bool) func(context.Context, json.RawMessage) (tool.Targets, error) {
	return func(_ context.Context, args json.RawMessage) (tool.Targets, error) {
		c, err := w.decode(args)
		return tool.Targets{Paths: []string{c.abs}, Writes: writes}, err
	}
}

// changing makes the Run of a tool that changes a file.
func (w *workspace) changing(change func(call) (string, error)) func(context.Context, json.RawMessage) (string, error) {
	return func(ctx context.Context, args json.RawMessage) (string, error) {
		c, err := w.decode(args)
		if err != nil {
			return "", err
		}
		w.changes.Lock()
		defer w.changes.Unlock()
		if err := ctx.Err(); err != nil {
			return "", err
		}
		return change(c)
	}
}

func write(c call) (string, error) {
	if strings.HasSuffix(c.Path, "/") {
		return "", hint.With(fmt.Errorf("%s names a folder", c.Path), "name a file in it: its folders are made as needed")
	}
	if err := Write(c.abs, []byte(c.Content)); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %s to %s.", disk.Size(int64(len(c.Content))), c.Path), nil
}
