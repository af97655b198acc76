package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/plain"
)

// maxAnswers is how many of the latest outcomes keep their answer. Only a sender who is still waiting asks for one.
const maxAnswers = 128

// inputs follows what became of each input in a log. None may run twice, so
// one that a damaged line may have taken does not count as waiting.
type inputs struct {
	waiting  []waitingInput
	outcomes map[string]event.Result
	// answered holds the IDs of the outcomes that have an answer, oldest first.
	answered []string
	// inTurn holds the IDs that the open turn took, and answer is its latest.
	inTurn []string
	answer string
}

type waitingInput struct {
	Input
	doubtful bool
}

// Waiting returns the inputs that were accepted and not yet taken, oldest first.
func (h *History) Waiting() []Input {
	var waiting []Input
	for _, input := range h.inputs.waiting {
		waiting = append(waiting, input.Input)
	}
	return waiting
}

// Outcomes says how each input that was taken has ended, by its ID. One whose
// turn the log does not close, and a command, whose end is not logged, count as interrupted.
func (h *History) Outcomes() map[string]event.Result {
	outcomes := make(map[string]event.Result, len(h.inputs.outcomes))
	maps.Copy(outcomes, h.inputs.outcomes)
	return outcomes
}

func (s *inputs) note(source line, entry *Entry) {
	took := s.takenBy(source, entry)
	if took != "" {
		s.take(took)
	}
	if entry.Queued != nil {
		s.waiting = append(s.waiting, waitingInput{Input: *entry.Queued})
	}
	switch {
	case entry.Opened:
		s.inTurn, s.answer = nil, ""
	case entry.TurnEnd != "":
		s.endTurn(entry.TurnEnd)
	case entry.Message == nil:
	case took != "":
		s.inTurn = append(s.inTurn, took)
	case entry.Message.Role == model.Assistant:
		s.answer = entry.Message.Text
	}
}

// takenBy returns the ID that an entry took, or "". A line is still valid JSON
// with a wrong byte in that ID, or in the name of its field.
func (s *inputs) takenBy(source line, entry *Entry) string {
	_, known := s.outcomes[entry.Took]
	if known || slices.ContainsFunc(s.waiting, func(input waitingInput) bool { return input.ID == entry.Took }) {
		return entry.Took
	}
	if entry.Queued != nil || entry.Message != nil && entry.Message.Role != model.User {
		return entry.Took
	}
	for _, input := range s.waiting {
		if len(input.ID) >= idLength && (oneByteApart(input.ID, entry.Took) || entry.Took == "" && source.mentions(`":"`+input.ID+`"`)) {
			return input.ID
		}
	}
	return entry.Took
}

// oneByteApart reports whether damaged could be id with a byte changed. As a backslash, that byte takes the next with it.
func oneByteApart(id, damaged string) bool {
	shorter, head, tail := min(len(id), len(damaged)), 0, 0
	for head < shorter && id[head] == damaged[head] {
		head++
	}
	for head+tail < shorter && id[len(id)-1-tail] == damaged[len(damaged)-1-tail] {
		tail++
	}
	return head+tail >= max(shorter-3, idLength-2) // U+FFFD, which stands for a byte that is no UTF-8, is three
}

// noteDamage takes in a line that could not be decoded.
func (s *inputs) noteDamage(damaged line) {
	explained := (damaged.mentions(`"role":"assistant"`) || damaged.mentions(`"role":"tool"`)) && !damaged.mentions(`"took"`)
	if i := slices.IndexFunc(s.waiting, func(input waitingInput) bool { return damaged.mentions(input.ID) }); i >= 0 {
		s.inTurn = append(s.inTurn, s.waiting[i].ID)
		s.take(s.waiting[i].ID)
		explained = bytes.Count(damaged.text, []byte(`"took"`)) <= 1
	}
	if explained && !damaged.mentions("\x00\x00") { // zeros may stand for many lines
		return
	}
	for i := range s.waiting {
		s.waiting[i].doubtful = true
	}
}

// dropDoubtful takes the inputs that may have run, and returns a warning for each.
func (s *inputs) dropDoubtful() (warnings []string) {
	for _, input := range slices.Clone(s.waiting) {
		if input.doubtful {
			s.take(input.ID)
			warnings = append(warnings, fmt.Sprintf("the damage hides whether the message %q has run, so it does not run now; send it again if it should", plain.Line(input.Text, 200)))
		}
	}
	return warnings
}

func (s *inputs) take(id string) {
	if s.outcomes == nil {
		s.outcomes = map[string]event.Result{}
	}
	s.outcomes[id] = event.Ended(event.Interrupted, errors.New("the session ended before it had answered"))
	s.waiting = slices.DeleteFunc(s.waiting, func(input waitingInput) bool { return input.ID == id })
}

func (s *inputs) endTurn(status event.Status) {
	result := event.Result{Status: status, Answer: s.answer}
	if status != event.OK {
		result.Failure = event.FailureOf(fmt.Errorf("the turn ended with the status %s", status))
	}
	for _, id := range s.inTurn {
		s.outcomes[id], s.answered = result, append(s.answered, id)
	}
	for ; len(s.answered) > maxAnswers; s.answered = s.answered[1:] {
		old := s.outcomes[s.answered[0]]
		old.Answer = ""
		s.outcomes[s.answered[0]] = old
	}
	s.inTurn, s.answer = nil, ""
}
