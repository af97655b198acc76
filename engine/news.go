package engine

import (
	"context"
	"errors"
	"slices"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/news"
	"chi/engine/plain"
	"chi/engine/store"
)

const (
	// What one bundle may have waiting for the model.
	maxSteers     = 32
	maxSteerBytes = 16 << 10
	// maxWakes is how many turns news may start with no word from the user. More waits as notes.
	maxWakes = 10
)

// A feed is a source of news, with the origin of the turns that it starts.
type feed struct {
	news.Feed
	origin event.Origin
}

func (f feed) prompt(note news.Note) prompt {
	return prompt{Input: store.Input{Text: note.Text, Origin: f.origin, Literal: true}, marks: note.Marks}
}

func (s *Session) told(marks []string) {
	for _, f := range s.feeds {
		f.Told(marks)
	}
}

// Steer leaves a bundle's line for the model to read before its next step, in this turn or a later one.
func (s *Session) Steer(bundle, text string) error {
	i := &s.inbox
	i.mu.Lock()
	defer i.mu.Unlock()
	waiting := 0
	for _, other := range i.steers {
		if other.Bundle == bundle {
			waiting++
		}
	}
	if waiting >= maxSteers {
		return hint.With(errors.New("too many steers wait for the model"), "a bundle may leave %d between two steps", maxSteers)
	}
	i.steers = append(i.steers, store.Input{Text: plain.Clip(text, maxSteerBytes), Origin: event.FromPlugin, Bundle: bundle})
	return nil
}

func isSteer(input store.Input) bool { return input.Steer && !isCommand(input) }

// deliverNews appends all that has come up since the last step. It runs only
// before a request, so nothing comes between a call and its result.
func (t *turn) deliverNews() error {
	t.firstRequest.Do(func() { t.sources.AwaitFirst(t.work) })
	var prompts []prompt
	if t.reminder != "" { // first, since a notification may overtake it
		prompts = append(prompts, prompt{Input: store.Input{Text: t.reminder, Origin: event.FromTask, Literal: true}})
		t.reminder = ""
	}
	for _, f := range t.feeds {
		if note := f.Pending(); note.Text != "" {
			prompts = append(prompts, f.prompt(note))
		}
	}
	t.inbox.mu.Lock()
	for _, steer := range t.inbox.steers {
		prompts = append(prompts, prompt{Input: steer})
	}
	t.inbox.steers = nil
	t.inbox.mu.Unlock()
	for _, p := range prompts {
		if err := t.recordPrompt(p); err != nil {
			return err
		}
	}

	for input, found := t.inbox.take(isSteer); found; input, found = t.inbox.take(isSteer) {
		if err := t.recordPrompt(prompt{Input: input}); err != nil {
			return err
		}
		t.inbox.heard(input)
		t.emit(event.Steered{InputID: input.ID, Text: input.Text})
	}
	return nil
}

// hasMoreToRead reports whether a turn that the model has finished must go on.
func (t *turn) hasMoreToRead() bool {
	t.inbox.mu.Lock()
	steered := slices.ContainsFunc(t.inbox.queue, isSteer)
	t.inbox.mu.Unlock()
	return steered || t.options.OneShot && t.awaitsTasks()
}

// wake starts a turn for news that asks for one, and reports whether it did.
func (s *Session) wake(ctx context.Context) (woke bool) {
	if s.options.OneShot {
		return false
	}
	s.exclusively(ctx, func(ctx context.Context) event.Result {
		for _, f := range s.feeds {
			if note := f.Pending(); note.Wake && s.inbox.mayWake() {
				woke = true
				return s.converse(ctx, f.prompt(note))
			}
		}
		return event.Result{}
	})
	return woke
}

// heard renews what bundles and news may do unasked, unless input is a bundle's.
func (i *inbox) heard(input store.Input) {
	if input.Origin != event.FromPlugin {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.fromBundles, i.wakes = 0, 0
	}
}

func (i *inbox) mayWake() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.wakes >= maxWakes {
		return false
	}
	i.wakes++
	return true
}
