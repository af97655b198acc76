package engine

import (
	"slices"

	"chi/engine/event"
	"chi/engine/link"
	"chi/engine/model"
	"chi/engine/store"
	"chi/engine/tool"
)

// replayedEntries is how much of a resumed log is shown to a client that attaches.
const replayedEntries = 200

func startReason(history *store.History) string {
	switch {
	case slices.ContainsFunc(history.Entries, func(entry store.Entry) bool { return entry.Opened }):
		return "resume"
	case history.Kind == store.Fork:
		return "fork"
	}
	return "new"
}

// restore takes up where the log ends, and closes what a crash left open.
func (s *Session) restore(history *store.History) error {
	for _, warning := range history.Warnings {
		s.warn(warning)
	}
	c := &s.conversation
	c.Conversation, c.usage, c.titled = history.Conversation(), history.Usage(), history.Title() != ""
	var marks []string
	inTurn := false
	for _, entry := range history.Entries {
		c.note(entry)
		marks = append(marks, entry.Marks...)
		inTurn = (inTurn || entry.Message != nil && entry.Compaction == nil) && entry.TurnEnd == ""
		if entry.Status != "" {
			c.calls.Add(1)
		}
	}
	s.told(marks)
	first := max(len(history.Entries)-replayedEntries, 0)
	if slices.ContainsFunc(history.Entries[:first], func(entry store.Entry) bool { return entry.Message != nil }) {
		s.server.Publish(link.Abridged(s.ID()))
	}
	for _, e := range replay(history.Entries[first:]) {
		s.server.Publish(e)
	}

	if err := s.record(store.Entry{Settings: s.settingsOf(s.setup.Load()), Opened: true}); err != nil {
		return err
	}
	if inTurn {
		if err := s.closeInterruptedTurn(); err != nil {
			return err
		}
	}
	s.restoreInbox(history)
	return nil
}

func (s *Session) closeInterruptedTurn() error {
	for _, result := range s.conversation.Unanswered() {
		if err := s.record(store.Entry{Message: &result, Status: tool.Interrupted}); err != nil {
			return err
		}
	}
	s.server.Publish(event.TurnEnd{Result: event.Result{Status: event.Interrupted, Error: errInterrupted.Error()}})
	return s.record(store.Entry{TurnEnd: event.Interrupted})
}

// replay returns the events that show entries as they were first shown.
func replay(entries []store.Entry) []event.Event {
	var events []event.Event
	calls := map[string]model.Call{}
	for _, entry := range entries {
		shell, isShell := replayUserShell(entry)
		switch message := entry.Message; {
		case isShell:
			events = append(events, shell)
		case entry.TurnEnd != "":
			events = append(events, event.TurnEnd{Result: event.Result{Status: entry.TurnEnd}})
		case message == nil:
		case entry.Compaction != nil:
			events = append(events, event.Compacted{})
		case message.Role == model.User:
			events = append(events, event.TurnStart{Prompt: message.Text, Origin: entry.Origin, Bundle: entry.Bundle})
		case message.Role == model.Assistant:
			events = append(events, event.Message{Text: message.Text, Calls: len(message.Calls)})
			for _, call := range message.Calls {
				calls[call.ID] = call
			}
		default:
			if call, known := calls[message.CallID]; known {
				start := event.ToolStart{ID: call.ID, Name: call.Name, Args: call.Args}
				if entry.Status == "" && message.IsError { // a fork keeps only the messages
					entry.Status = tool.Failed
				}
				events = append(events, event.ToolEnd{ToolStart: start, Status: entry.Status, DurationMs: entry.DurationMs, Result: message.Text, Diff: entry.Diff})
			}
		}
	}
	return events
}
