// Package oneshot is the front end of chi -p: the answer on stdout and all else
// on stderr, or the whole event stream as JSON lines.
package oneshot

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"chi/cmd/chi/internal/textview"
	"chi/engine/event"
	"chi/engine/plain"
)

// A Printer writes one session's events.
type Printer struct {
	Stdout, Stderr io.Writer
	JSON           bool
	// Live streams the model's words as they come. That suits a terminal; a file
	// or a pipe gets only the final answer, which no retry can take back.
	Live bool
	// Strict leaves stdout one answer, the last, which Finish writes. It does not go with Live.
	Strict bool
	// Broken is called when stdout can no longer be written.
	Broken func(error)

	view    textview.View
	midLine bool // live text has not ended its line
	// foreign is true during a turn that another process sent, whose answer is not this run's.
	foreign bool
	// answer is that of the latest turn that is this run's.
	answer string
	err    error
}

// Err returns the first failure to write to stdout.
func (p *Printer) Err() error { return p.err }

// Observe writes e.
func (p *Printer) Observe(e event.Event) {
	switch e := e.(type) {
	case event.TurnStart:
		p.foreign = e.InputID != ""
	case event.TurnEnd:
		if !p.foreign {
			p.answer = e.Answer
		}
	}
	if p.JSON {
		p.writeJSON(e)
	} else if !p.Strict {
		p.writeAnswer(e)
	}
	if line := p.progress(e); line != "" {
		p.endLine()
		fmt.Fprintln(p.Stderr, line)
	}
}

// Finish follows a run that succeeded. If p is Strict, it fails a run that had no turn.
func (p *Printer) Finish() error {
	switch {
	case !p.Strict:
	case p.answer == "":
		return errors.New("the command did not ask the model, so there is no answer to fit the schema")
	case !p.JSON:
		p.writeLine(p.answer)
	}
	return nil
}

func (p *Printer) writeJSON(e event.Event) {
	line, err := event.Marshal(e)
	if err != nil {
		p.fail(err)
		return
	}
	p.write(string(line) + "\n")
}

func (p *Printer) writeAnswer(e event.Event) {
	switch e := e.(type) {
	case event.Text:
		if text := plain.Clean(e.Text); p.Live && !p.foreign && text != "" {
			p.write(text)
			p.midLine = !strings.HasSuffix(text, "\n")
		}
	case event.Message, event.Question:
		p.endLine()
	case event.TurnEnd:
		p.endLine()
		if !p.Live && !p.foreign && e.Status == event.OK {
			p.writeLine(e.Answer)
		}
	case event.CommandEnd:
		if p.Live {
			e.Text = textview.CommandText(e.Text)
		}
		if e.InputID == "" {
			p.writeLine(e.Text)
		}
	}
}

// progress returns what stderr says of e, if anything.
func (p *Printer) progress(e event.Event) string {
	switch e := e.(type) {
	case event.SessionStart:
		p.view.Line(e) // it notes the ID
		if e.Scripted {
			return "Session: " + e.SessionID + "\nModel: " + textview.Model(e)
		}
		return "Session: " + e.SessionID
	case event.TurnStart:
		if e.InputID != "" {
			return "chi: running a message that was sent to this session: " + plain.Line(e.Prompt, 100)
		}
	case event.Message:
		if e.Calls > 0 && !p.Live && !p.JSON {
			return strings.TrimSpace(plain.Clean(e.Text))
		}
	}
	return p.view.Line(e)
}

func (p *Printer) endLine() {
	if p.midLine {
		p.midLine = false
		p.write("\n")
	}
}

func (p *Printer) writeLine(text string) {
	if text = strings.TrimRight(plain.Clean(text), "\n"); text != "" {
		p.write(text + "\n")
	}
}

func (p *Printer) write(text string) {
	if _, err := io.WriteString(p.Stdout, text); err != nil {
		p.fail(fmt.Errorf("write the output: %w", err))
	}
}

func (p *Printer) fail(err error) {
	if p.err == nil {
		p.err = err
		p.Broken(err)
	}
}
