package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/tool"
)

const (
	defaultLines = 2000
	maxLine      = 8 << 10
	bufferSize   = 32 << 10 // above maxLine and sniffSize
	maxCount     = 1 << 53  // where a JSON number stops being exact
)

func (w *workspace) read(ctx context.Context, args json.RawMessage) (tool.Result, error) {
	c, err := w.decode(args)
	if err != nil {
		return tool.Result{}, err
	}
	file, err := open(c.abs)
	if err != nil {
		return tool.Result{}, err
	}
	defer file.Close()
	// This ends a long skip, and a read that waits, as some under /proc do.
	defer context.AfterFunc(ctx, func() { file.Close() })()

	var result tool.Result
	in := bufio.NewReaderSize(file, bufferSize)
	if mediaType := imageType(in); mediaType != "" {
		result, err = showImage(c, mediaType, in)
	} else {
		first, limit := int64(min(max(c.Offset, 1), maxCount)), int64(min(cmp.Or(c.Limit, defaultLines), maxCount))
		result.Text, err = readPage(c.abs, in, first, limit)
	}
	if ctx.Err() != nil {
		return tool.Result{}, ctx.Err()
	}
	return result, err
}

// readPage returns up to limit lines, from line number first, in constant memory.
func readPage(path string, file io.Reader, first, limit int64) (string, error) {
	in := bufio.NewReaderSize(file, bufferSize)
	start, err := in.Peek(sniffSize)
	if len(start) == 0 {
		if errors.Is(err, io.EOF) {
			return "(empty file)", nil
		}
		return "", err
	}
	if err := checkText(path, start); err != nil {
		return "", err
	}
	if plain.UTF16Of(start) != nil {
		in = bufio.NewReaderSize(transform.NewReader(in, plain.NewDecoder()), bufferSize)
	}
	if lines, err := skipLines(in, first-1); errors.Is(err, io.EOF) {
		return "", hint.With(fmt.Errorf("offset %d is past the end of %s", first, path), "its last line is %d", lines)
	} else if err != nil {
		return "", err
	}

	var p page
	for number := first; ; number++ {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return p.String(), nil
		}
		if number-first < limit {
			line, omitted, err := readLine(in)
			if err != nil {
				return "", err
			}
			if p.add(line, omitted) {
				continue
			}
		}
		p.note(fmt.Sprintf("lines %d-%d; go on with offset=%d", first, number-1, number))
		return p.String(), nil
	}
}

// skipLines discards n lines. If nothing follows them it returns io.EOF, and
// how many lines there were.
func skipLines(in *bufio.Reader, n int64) (lines int64, _ error) {
	var unfinished int64 // 1 while inside a line
	for {
		if _, err := in.Peek(1); err != nil || lines == n {
			return lines + unfinished, err
		}
		chunk, _ := in.Peek(in.Buffered())
		count, end := int64(bytes.Count(chunk, []byte("\n"))), len(chunk)
		if lines+count >= n {
			count, end = n-lines, 0
			for range count {
				end += bytes.IndexByte(chunk[end:], '\n') + 1
			}
		}
		if lines, unfinished = lines+count, 1; chunk[end-1] == '\n' {
			unfinished = 0
		}
		_, _ = in.Discard(end) // it is buffered
	}
}

// readLine returns the next line with its ending, or the start of a long one
// and the count of the bytes left out.
func readLine(in *bufio.Reader) (line string, omitted int64, _ error) {
	piece, err := in.ReadSlice('\n')
	line = string(piece)
	if len(line) > maxLine {
		// Near the cut only: bytes that are not UTF-8 may never start a character.
		keep := maxLine - utf8.UTFMax
		line = line[:keep] + plain.Head(line[keep:], utf8.UTFMax)
		omitted = int64(len(piece) - len(line))
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		piece, err = in.ReadSlice('\n')
		omitted += int64(len(piece))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, omitted, err
}

// A page is a result of read: lines, then notes in brackets.
type page struct {
	text         strings.Builder
	notes        []string
	cut, invalid bool
}

// add appends a line, and reports false if there is no room for it.
func (p *page) add(line string, omitted int64) bool {
	valid := strings.ToValidUTF8(line, "\uFFFD")
	invalid := valid != line
	if omitted > 0 {
		valid += fmt.Sprintf("[… %s more]\n", disk.Size(omitted))
	}
	if p.text.Len()+len(valid) > tool.MaxText {
		return false
	}
	p.text.WriteString(valid)
	if omitted > 0 && !p.cut {
		p.cut = true
		p.note("long lines are cut; see the rest with execute, for example grep -o or cut -b")
	}
	if invalid && !p.invalid {
		p.invalid = true
		p.note("\uFFFD stands for bytes that are not UTF-8; edit keeps them, write would not")
	}
	return true
}

func (p *page) note(text string) { p.notes = append(p.notes, "["+text+"]") }

func (p *page) String() string {
	if len(p.notes) == 0 {
		return p.text.String()
	}
	return p.text.String() + "\n" + strings.Join(p.notes, "\n")
}
