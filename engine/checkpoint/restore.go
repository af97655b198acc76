package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"chi/engine/checkpoint/change"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/store"
)

// A chooser returns the restore that is asked for, without its plan, and the changes that it takes back.
type chooser func(*journal) (*restore, []change.Change, error)

// run refuses while a turn runs, and also if one begins while it waits for other work: that would change what was asked for.
func (h History) run(ctx context.Context, action Action, choose chooser) (report Report, err error) {
	r := h.Recorder
	r.mu.Lock()
	running, begun := r.running, r.begun
	r.mu.Unlock()
	if running {
		return Report{}, ErrRunning
	}
	work := func(ctx context.Context) event.Result {
		r.mu.Lock()
		defer r.mu.Unlock()
		if err = ErrRunning; r.begun == begun {
			report, err = h.restore(ctx, action, choose)
		}
		return event.Result{}
	}
	if err = event.ErrInterrupted; h.Exclusively == nil {
		work(ctx)
	} else {
		h.Exclusively(ctx, work)
	}
	return report, err
}

// restore writes down all that it will do before it does any of it. So one that
// was cut short can be finished, and taken back, with nothing lost.
func (h History) restore(ctx context.Context, action Action, choose chooser) (Report, error) {
	r := h.Recorder
	if err := r.load(); err != nil {
		return Report{}, err
	}
	r.settleBetweenTurns()
	if r.holds() { // or the task that still runs would seem to have done this
		defer r.settle(attribution{blind: true})
	}
	j, store := r.journal, r.store()
	defer store.Close()
	if cut := j.unfinished; cut != nil {
		report, err := h.finish(store, cut)
		if err != nil || cut.Action == action && action != Rewind || cut.Action == Rewind && action != Redo {
			report.Notes = append(report.Notes, fmt.Sprintf("This finished the %s that had been cut short.", cut.Action))
			return report, err
		}
	}
	next, changes, err := choose(j)
	if err != nil {
		return Report{}, err
	}
	next.Number, next.Time, next.Action = j.numbers+1, r.options.Now().UTC(), action
	if next.Plan, err = store.Reverse(ctx, changes, next.Number); err == nil {
		err = j.append(entry{Restore: next})
	}
	if err != nil {
		return Report{}, fmt.Errorf("cannot %s %q, and nothing was changed: %w", action, next.Prompt, err)
	}
	store.Renew()
	return h.finish(store, next)
}

func (h History) finish(store *change.Store, next *restore) (Report, error) {
	result := done{Number: next.Number}
	var rewound event.Rewound
	var err error
	if result.Left, err = store.Apply(next.Changes); err == nil {
		rewound, result.Stranded, err = h.moveConversation(next)
	}
	if result.Rewound = rewound.ID; err == nil {
		err = h.Recorder.journal.append(entry{Done: &result})
	}
	if errors.Is(err, change.ErrPruned) { // it can never be finished, and must not stand in the way of others
		h.Recorder.journal.unfinished = nil
		return Report{}, fmt.Errorf("the %s that was cut short cannot be finished: %w", next.Action, err)
	} else if err != nil {
		return Report{}, hint.With(fmt.Errorf("the %s stopped partway: %w", next.Action, err), "nothing is lost: mend that, and run it again")
	}
	report := h.Recorder.report(next)
	report.Draft = rewound.Prompt
	return report, nil
}

// moveConversation also returns the last prompt that a redo leaves behind, if any came after the rewind.
func (h History) moveConversation(next *restore) (rewound event.Rewound, stranded string, err error) {
	if !next.movesConversation() {
		return rewound, "", nil
	}
	prompts, err := h.Log.Prompts()
	switch {
	case err != nil:
	case next.Return != nil:
		if redoable := h.Recorder.journal.redoable; next.Action == Redo && len(prompts) > 0 && len(redoable) > 0 {
			if last := prompts[len(prompts)-1]; last.Time.After(redoable[len(redoable)-1].Time) {
				stranded = plain.Line(last.Text, 60)
			}
		}
		rewound, err = h.Log.Return(*next.Return)
		rewound.Prompt = ""
	case slices.ContainsFunc(prompts, func(p store.Prompt) bool { return p.MessageID == next.Rewind }): // or it was done before a crash
		rewound, err = h.Log.Rewind(next.Rewind)
	}
	return rewound, stranded, err
}
