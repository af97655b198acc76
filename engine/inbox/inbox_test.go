package inbox_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"chi/engine/event"
	"chi/engine/inbox"
	"chi/engine/store"
)

// A slowJournal logs an input when the test says how that went.
type slowJournal chan error

func (j slowJournal) Queued(store.Input) error { return <-j }

func (slowJournal) Took(string) error { return nil }

func input(id string) store.Input { return store.Input{ID: id, Text: "go", Origin: event.FromUser} }

// accept returns once Accept has returned, or waits for something.
func accept(i *inbox.Inbox, id string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- i.Accept(input(id)) }()
	synctest.Wait()
	return done
}

func TestASlowLogHoldsUpNothingButItsOwnInput(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		journal := make(slowJournal)
		i := inbox.New(journal, func(event.Event) {})
		accepted := accept(i, "a")

		result := i.Exclusively(t.Context(), func(ctx context.Context) event.Result {
			i.Cancel()
			return event.Ended(event.Interrupted, ctx.Err())
		})
		if _, early := i.Next(); early || i.ShutIfIdle() || result.Error == "" {
			t.Errorf("before it was logged: taken %t, and the work ended with %+v", early, result)
		}
		journal <- nil
		if err := <-accepted; err != nil {
			t.Fatal(err)
		}
		if next, _ := i.Next(); next.ID != "a" {
			t.Errorf("the next input is %+v", next)
		}
	})
}

func TestARepeatIsAcceptedOnlyIfOneOfThemIsLogged(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		journal, full := make(slowJournal), errors.New("the disk is full")
		i := inbox.New(journal, func(event.Event) {})
		first, second := accept(i, "a"), accept(i, "a")
		journal <- full
		synctest.Wait()
		third := accept(i, "a")
		journal <- nil
		if got := []error{<-first, <-second, <-third}; !slices.Equal(got, []error{full, nil, nil}) {
			t.Errorf("the senders got %v", got)
		}
		_, once := i.Next()
		if _, twice := i.Next(); !once || twice {
			t.Errorf("taken once: %t, twice: %t", once, twice)
		}
	})
}

func TestStopEndsAnInputThatWasStillBeingLogged(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var types []string
		journal := make(slowJournal)
		i := inbox.New(journal, func(e event.Event) { types = append(types, e.Type()) })
		accept(i, "a")
		go i.Stop()
		synctest.Wait()
		if err := <-accept(i, "b"); !errors.Is(err, inbox.ErrClosing) {
			t.Errorf("a later input got %v", err)
		}
		journal <- nil
		synctest.Wait()
		if !slices.Equal(types, []string{"queued", "input_end"}) {
			t.Errorf("the events were %v", types)
		}
	})
}

func TestWorkIsCancelledByTheTimeThatStopReturns(t *testing.T) {
	t.Parallel()
	i := inbox.New(make(slowJournal), func(event.Event) {})
	i.Beside(t.Context(), func(ctx context.Context) event.Result {
		if i.Stop(); ctx.Err() == nil {
			t.Error("the work may go on")
		}
		return event.Result{}
	})
}
