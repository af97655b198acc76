package compact

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"chi/engine/disk"
	"chi/engine/event"
	"chi/engine/hook"
	"chi/engine/model"
	"chi/engine/plain"
)

// maxNoteBytes is how much one bundle may state again after a summary.
const maxNoteBytes = 16 << 10

// Want asks for a compaction at the next point where there can be one: before a request, or between turns.
func (c *Compactor) Want(focus string) {
	c.wanted.Store(&focus)
	c.Wake()
}

// IfWanted compacts if a bundle has asked for it. It only warns of a failure.
func (c *Compactor) IfWanted(ctx context.Context, running Request) {
	focus := c.wanted.Load()
	if focus == nil || ctx.Err() != nil {
		return
	}
	err := c.compact(ctx, job{running: running, reason: hook.ByBundle, focus: *focus})
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrNothing) {
		c.Stream.Warn(fmt.Errorf("a bundle asked to compact the conversation, and that failed: %w", err))
	}
}

// consultBundles runs the before_compact handlers. It returns the first summary of at most limit
// bytes that one gives, or "", and what they want stated after it. A handler that fails counts for nothing.
func (c *Compactor) consultBundles(ctx context.Context, j job, dropped []model.Message, limit int) (summary string, notes []string) {
	var e hook.Event
	for handler := range c.Plugins.Handlers(ctx, hook.BeforeCompact{}) {
		if e == nil {
			e = hook.Encode(hook.BeforeCompact{Instructions: j.focus, Messages: hook.MessagesOf(dropped), Reason: j.reason})
		}
		var note []string
		for _, effect := range handler.Run(ctx, e) {
			switch text := strings.TrimSpace(c.Mask(effect.Text)); {
			case text == "":
			case effect.Action == hook.Append:
				note = append(note, text)
			case len(text) > limit:
				c.Stream.Emit(event.NewNotice(handler.Bundle(), event.Warn, "its summary was not used: one of more than "+disk.Size(int64(limit))+" would not make room"))
			case summary == "":
				summary = text
			}
		}
		if len(note) > 0 {
			notes = append(notes, plain.Frame("bundle-message", plain.Clip(strings.Join(note, "\n"), min(maxNoteBytes, limit)), "from", handler.Bundle()))
		}
	}
	return summary, notes
}
