package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"chi/engine/disk"
	"chi/engine/plain"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffed bounds each side of a preview, and so its cost.
const maxDiffed = 1 << 20

func (w *workspace) previewWrite(args json.RawMessage) string {
	c, err := w.decode(args)
	if err != nil {
		return ""
	}
	file, err := load(c.abs, maxDiffed)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return diff(os.DevNull, c.Path, "", c.Content)
	case errors.Is(err, disk.ErrTooLarge), errors.Is(err, errNotText):
		return undiffed(c.Path, c.Path)
	case err != nil:
		return ""
	}
	text, _ := file.conform(c.Content)
	return diff(c.Path, c.Path, file.text, text)
}

func (w *workspace) previewEdit(args json.RawMessage) string {
	c, err := w.decode(args)
	if err != nil {
		return ""
	}
	file, err := load(c.abs, maxDiffed)
	var edited revision
	if err == nil {
		edited, err = c.apply(file.text, maxDiffed)
	}
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		return undiffed(c.Path, c.Path)
	case err != nil:
		return "" // the call will fail, and change nothing
	}
	return diff(c.Path, c.Path, file.text, edited.text)
}

func diff(from, to, before, after string) string {
	if len(after) > maxDiffed {
		return undiffed(from, to)
	}
	return strings.ToValidUTF8(udiff.Unified(plain.VisibleLine(from), plain.VisibleLine(to), before, after), "\uFFFD")
}

func undiffed(from, to string) string {
	return fmt.Sprintf("--- %s\n+++ %s\n\\ No diff: the file is not text, or is over %s\n", plain.VisibleLine(from), plain.VisibleLine(to), disk.Size(maxDiffed))
}
