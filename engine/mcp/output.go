package mcp

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"

	"chi/engine/plain"
)

// Bounds on what one run of a server prints beside its messages.
const (
	maxRemarkInput = 16 << 10 // of a line, before secrets are hidden
	maxRemarkBytes = 300
	keptRemarks    = 12
	loggedRemarks  = 200
)

// lines is a writer that hands on each line, which then belongs to the
// receiver. Of one past the limit, it hands on the start as soon as it knows.
type lines struct {
	limit int
	each  func(line []byte, whole bool)

	pending  []byte
	skipping bool
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		if !l.skipping {
			l.pending = append(l.pending, text...)
		}
		if len(l.pending) > l.limit {
			l.each(l.pending[:l.limit], false)
			l.pending, l.skipping = nil, true
		}
		if ended {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) flush() {
	if len(bytes.TrimSpace(l.pending)) > 0 {
		l.each(l.pending, true)
	}
	l.pending, l.skipping = nil, false
}

// remarks logs the first lines that are no messages, and keeps the last. It is safe for concurrent use.
type remarks struct {
	redact func(string) string
	log    *slog.Logger

	mu    sync.Mutex
	count int
	last  []remark
}

type remark struct{ stream, text string }

func (r *remarks) add(stream string, line []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	added := remark{stream, string(line[:min(len(line), maxRemarkInput)])}
	r.last = append(r.last[max(0, len(r.last)-keptRemarks+1):], added)
	if r.count++; r.count <= loggedRemarks {
		r.log.Info(stream, "text", r.show(added))
	} else if r.count == loggedRemarks+1 {
		r.log.Info("further output is not logged")
	}
}

func (r *remarks) show(line remark) string { return plain.Line(r.redact(line.text), maxRemarkBytes) }

// recent returns the last lines, each after a line break.
func (r *remarks) recent() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	for _, line := range r.last {
		text.WriteString("\n" + line.stream + ": " + r.show(line))
	}
	return text.String()
}
