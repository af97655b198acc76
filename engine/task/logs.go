package task

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"chi/engine/hint"
	"chi/engine/plain"
)

// MaxExcerpt is the most output that Logs returns.
const MaxExcerpt = 50 << 10

// A Part picks some of a task's output. The zero Part is as much of the end as may be had.
type Part struct {
	MaxBytes int
	Head     bool
}

// An Excerpt is output without escape sequences, in valid UTF-8.
type Excerpt struct {
	Text      string
	Truncated bool
}

// cut returns no more of e than part allows.
func (e Excerpt) cut(part Part) Excerpt {
	text := plain.Tail(e.Text, part.MaxBytes)
	if part.Head {
		text = plain.Head(e.Text, part.MaxBytes)
	}
	return Excerpt{text, e.Truncated || len(text) < len(e.Text)}
}

// openOutput opens nothing but a plain file in the task's own folder.
func openOutput(path string) (_ *os.File, size int64, _ error) {
	if err := folder(filepath.Dir(path)).contained(); err != nil {
		return nil, 0, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return file, info.Size(), nil
	}
	file.Close()
	return nil, 0, fmt.Errorf("%s is not a regular file", path)
}

func readExcerpt(path string, part Part) (Excerpt, error) {
	if part.MaxBytes <= 0 || part.MaxBytes > MaxExcerpt {
		part.MaxBytes = MaxExcerpt
	}
	file, size, err := openOutput(path)
	if err != nil {
		return Excerpt{}, err
	}
	defer file.Close()
	// More is read than is wanted, so that colours and progress bars use none of the room.
	raw, start := make([]byte, min(size, int64(8*max(part.MaxBytes, 1<<10)))), int64(0)
	if !part.Head {
		start = size - int64(len(raw))
	}
	truncated := int64(len(raw)) < size
	if _, err := file.ReadAt(raw, start); err != nil {
		return Excerpt{}, fmt.Errorf("read %s: %w", path, err)
	}
	if end := bytes.IndexAny(raw, "\r\n"); start > 0 && end < len(raw)/2 {
		raw = raw[end+1:] // the first line may start inside an escape sequence
	}
	return Excerpt{plain.Clean(string(raw)), truncated}.cut(part), nil
}

// tail returns the end of the output or, since a result must be told anyway, why it cannot be read.
func (t Task) tail(limit int) Excerpt {
	excerpt, err := readExcerpt(t.OutputFile, Part{MaxBytes: max(limit, 1)})
	if err != nil {
		return Excerpt{"[the output cannot be read: " + plain.Line(hint.Text(err), 500) + "]", true}
	}
	return excerpt
}

// WriteOutput writes all of a task's output to w, without escape sequences. With
// follow it goes on, line by line, until the task or ctx ends. It needs no session.
func WriteOutput(ctx context.Context, w io.Writer, task Task, follow bool) error {
	file, _, err := openOutput(task.OutputFile)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := plain.NewCleaner(func(text string) error {
		_, err := io.WriteString(w, text)
		return err
	})
	if follow {
		link, err := task.folder().connect()
		if err != nil {
			return err
		}
		for range link.reports(ctx) {
			if _, err := io.Copy(lines, file); err != nil {
				return err
			}
		}
	}
	if _, err := io.Copy(lines, file); err != nil {
		return err
	}
	return lines.Flush()
}
