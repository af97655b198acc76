package engine

import (
	"slices"

	"chi/engine/bundle"
	"chi/engine/checkpoint"
)

// newRecorder is for the user's own session. Its delegates' calls are part of its turns.
func (s *Session) newRecorder() *checkpoint.Recorder {
	o := s.options
	return checkpoint.New(checkpoint.Options{
		SessionID: s.ID(), Scratch: s.conversation.Lineage().Scratch,
		Dirs: o.Dirs, Project: o.Project, Config: o.Config.Checkpoints, Now: o.Now, Warn: s.stream.Warn,
	})
}

func (s *Session) cover() checkpoint.Cover {
	return checkpoint.Cover{Recorder: s.shared.checkpoints, Tasks: s.tasks, ChangesFiles: func(name string) bool {
		return slices.ContainsFunc(s.bundles.List(), func(entry bundle.Entry) bool {
			return entry.Name == name && entry.Bundle != nil && s.bundles.Grant(entry.Bundle).CanChangeFiles()
		})
	}}
}

func (s *Session) changes() checkpoint.History {
	return checkpoint.History{Recorder: s.shared.checkpoints, Log: s.conversation, Exclusively: s.inbox.Exclusively}
}
