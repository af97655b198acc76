package store

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"
)

// chunkBytes is how much of a log is read at a time, unless a line is longer.
const chunkBytes = 1 << 20

// A line is one line of a log. Its text is valid only until the next is read.
type line struct {
	text   []byte
	offset int64
}

func (l line) end() int64 { return l.offset + int64(len(l.text)) }

// mentions is a quick test that spares most lines the decoding.
func (l line) mentions(word string) bool { return bytes.Contains(l.text, []byte(word)) }

// entry reports false if the line is damaged.
func (l line) entry() (entry Entry, ok bool) {
	ok = l.decodeInto(&entry)
	return entry, ok
}

func (l line) decodeInto(entry *Entry) bool {
	if !entry.decode(l.text) {
		return false
	}
	entry.migrate(l.offset)
	return true
}

// A decodedLine is a line with what it holds.
type decodedLine struct {
	line
	Entry
	damaged bool
}

// scan visits the lines of a log between two offsets, oldest first. It holds a
// chunk at a time, and shares the decoding of it among the cores.
func scan(log io.ReaderAt, from, to int64, visit func(*decodedLine)) error {
	chunks := chunksOf(log, from, to)
	var lines []decodedLine
	for chunks.Scan() {
		lines = lines[:0]
		for text := range bytes.Lines(chunks.Bytes()) {
			lines = append(lines, decodedLine{line: line{text, from}})
			from += int64(len(text))
		}
		var decoding sync.WaitGroup
		for share := range slices.Chunk(lines, max(len(lines)/runtime.GOMAXPROCS(0)+1, 8)) {
			decoding.Go(func() {
				for i := range share {
					share[i].damaged = !share[i].decodeInto(&share[i].Entry)
				}
			})
		}
		decoding.Wait()
		for i := range lines {
			visit(&lines[i])
		}
	}
	return chunks.Err()
}

// chunksOf reads a log between two offsets, in runs of whole lines.
func chunksOf(log io.ReaderAt, from, to int64) *bufio.Scanner {
	chunks := bufio.NewScanner(io.NewSectionReader(log, from, to-from))
	chunks.Buffer(make([]byte, min(to-from+1, chunkBytes)), math.MaxInt)
	chunks.Split(wholeLines)
	return chunks
}

// wholeLines is a bufio.SplitFunc that gives as many lines as it can.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if advance = len(data); !atEOF {
		advance = bytes.LastIndexByte(data, '\n') + 1
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// backwardLines reads a log's lines from the last to the first.
type backwardLines struct {
	log io.ReaderAt
	// unread holds the bytes from the offset start that have not been returned. It begins its array, which is used again.
	unread []byte
	start  int64
}

// previous returns an empty line at offset 0 once the first has been returned.
func (b *backwardLines) previous() (line, error) {
	for {
		begin := bytes.LastIndexByte(b.unread[:max(len(b.unread)-1, 0)], '\n') + 1
		if begin > 0 || b.start == 0 {
			last := line{b.unread[begin:], b.start + int64(begin)}
			b.unread = b.unread[:begin]
			return last, nil
		}
		const least = 128 << 10
		kept := len(b.unread)
		more := int(min(b.start, int64(max(least, kept))))
		b.unread = slices.Grow(b.unread, more)[:more+kept]
		copy(b.unread[more:], b.unread[:kept])
		b.start -= int64(more)
		if _, err := b.log.ReadAt(b.unread[:more], b.start); err != nil {
			return line{}, err
		}
	}
}
