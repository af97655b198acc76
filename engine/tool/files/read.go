package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/model"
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
		result, err = showText(c, file, in, first, limit)
	}
	if ctx.Err() != nil {
		return tool.Result{}, ctx.Err()
	}
	return result, err
}

// showText returns a page of the file that in reads. Unless the file is huge, it reads on to the end, to count and hash it.
func showText(c call, file *os.File, in io.Reader, first, limit int64) (tool.Result, error) {
	info, err := file.Stat()
	if err != nil {
		return tool.Result{}, err
	}
	// Files under /proc have no size, and may have no end.
	measured, sum := info.Size() > 0 && info.Size() <= maxEdited, sha256.New()
	if measured {
		in = io.TeeReader(in, sum)
	}
	p, err := readPage(c.abs, in, first, limit)
	if err != nil {
		return tool.Result{}, err
	}
	if p.last == 0 {
		return tool.Result{Text: "(empty file)"}, nil
	}
	var seen *model.Seen
	length := ""
	if measured {
		more, err := skipLines(p.rest, maxCount)
		if !errors.Is(err, io.EOF) {
			return tool.Result{}, err
		}
		lines := p.consumed + more
		seen = &model.Seen{Path: c.resolved, SHA256: hex.EncodeToString(sum.Sum(nil)), First: first, Last: p.last, Lines: lines, Altered: p.cut || p.invalid}
		length = fmt.Sprintf(" of %d", lines)
	} else if info.Size() > 0 {
		length = " of a file of " + disk.Size(info.Size())
	}
	if p.more {
		p.note(fmt.Sprintf("lines %d-%d%s; go on with offset=%d", first, p.last, length, p.last+1))
	}
	return tool.Result{Text: p.String(), Seen: seen}, nil
}

// readPage returns up to limit lines, from line number first, in constant memory.
func readPage(path string, file io.Reader, first, limit int64) (*page, error) {
	in := bufio.NewReaderSize(file, bufferSize)
	start, err := in.Peek(sniffSize)
	if len(start) == 0 {
		if errors.Is(err, io.EOF) {
			return &page{}, nil
		}
		return nil, err
	}
	if err := checkText(path, start); err != nil {
		return nil, err
	}
	if plain.UTF16Of(start) != nil {
		in = bufio.NewReaderSize(transform.NewReader(in, plain.NewDecoder()), bufferSize)
	}
	if lines, err := skipLines(in, first-1); errors.Is(err, io.EOF) {
		return nil, hint.With(fmt.Errorf("offset %d is past the end of %s", first, path), "its last line is %d", lines)
	} else if err != nil {
		return nil, err
	}

	p := &page{last: first - 1, consumed: first - 1, rest: in}
	for !p.more {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			break
		}
		if p.more = p.last-first+1 == limit; p.more {
			break
		}
		line, omitted, err := readLine(in)
		if err != nil {
			return nil, err
		}
		if p.consumed++; p.add(line, omitted) {
			p.last++
		} else {
			p.more = true
		}
	}
	return p, nil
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
	// last is the number of its last line, and more is true if others follow.
	last int64
	more bool
	// rest reads on after the line with the number consumed.
	rest     *bufio.Reader
	consumed int64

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
		p.note("\uFFFD stands for bytes that are not UTF-8; edit keeps them")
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
