package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"chi/engine/disk"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/link"
	"chi/engine/store"
)

// What the inbox takes.
const (
	maxQueued     = 100
	maxInputBytes = 16 << 20
	// maxFromBundles is how many messages bundles may send with no word from anybody else.
	maxFromBundles = 32
)

// inbox holds what waits for the session, and knows what it is doing.
type inbox struct {
	// busy is held, by a send, by the running turn or command.
	busy chan struct{}
	turn atomic.Pointer[turn]
	// poke tells the loop that there may be something to do.
	poke chan struct{}
	// started closes once the bundles have loaded.
	started chan struct{}
	// beside counts the commands that run beside the turns.
	beside sync.WaitGroup

	mu          sync.Mutex
	queue       []store.Input
	accepted    map[string]event.Result // without a status until the input is done
	steers      []store.Input           // from bundles
	cancels     map[*context.CancelFunc]bool
	running     int // commands beside the turns
	fromBundles int
	wakes       int
	closed      bool
}

func newInbox() inbox {
	return inbox{
		busy: make(chan struct{}, 1), poke: make(chan struct{}, 1), started: make(chan struct{}),
		accepted: map[string]event.Result{}, cancels: map[*context.CancelFunc]bool{},
	}
}

func (i *inbox) ready() { close(i.started) }

func (i *inbox) shut() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.closed = true
}

func (i *inbox) nudge() { nudge(i.poke) }

// nudge wakes whoever waits on c, now or next. c has room for one.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// take removes and returns the first queued input that matches.
func (i *inbox) take(matches func(store.Input) bool) (store.Input, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	index := slices.IndexFunc(i.queue, matches)
	if index < 0 {
		return store.Input{}, false
	}
	input := i.queue[index]
	i.queue = slices.Delete(i.queue, index, index+1)
	return input, true
}

// Send accepts an input for the session's loop, or says why not. Once accepted
// it is in the log, and runs even if the session has to be resumed first. An ID
// that was accepted before does not run again; if it is done, its InputEnd is
// repeated, for a sender who lost the process that took it.
func (s *Session) Send(input store.Input) error {
	if err := checkInput(input); err != nil {
		return err
	}
	if isCommand(input) {
		select { // only then is it known which commands may run at any time
		case <-s.inbox.started:
		case <-s.life.Done():
		}
	}
	anytime := s.isAnytime(input)

	i := &s.inbox
	i.mu.Lock()
	defer i.mu.Unlock()
	switch result, known := i.accepted[input.ID]; {
	case known:
		if result.Status != "" {
			s.emit(event.InputEnd{InputID: input.ID, Result: result})
		}
		return nil
	case i.closed || s.life.Err() != nil:
		return link.ErrClosing
	case len(i.queue)+i.running >= maxQueued:
		return hint.With(fmt.Errorf("%d messages already wait for the session", maxQueued), "try again when it has caught up")
	case input.Origin == event.FromPlugin && i.fromBundles >= maxFromBundles:
		return fmt.Errorf("bundles have sent the session %d messages with no word from the user", maxFromBundles)
	case anytime:
		i.accepted[input.ID] = event.Result{}
		s.runBeside(input)
		return nil
	}
	return s.enqueue(input)
}

func checkInput(input store.Input) error {
	switch {
	case strings.TrimSpace(input.Text) == "":
		return errors.New("the message is empty")
	case len(input.Text) > maxInputBytes:
		return hint.With(fmt.Errorf("the message is larger than %s", disk.Size(maxInputBytes)), "save it to a file, and name that")
	case input.ID == "" || !slices.Contains([]event.Origin{event.FromUser, event.FromPlugin, event.FromParent}, input.Origin):
		return errors.New("the message does not say who sent it")
	}
	return nil
}

// enqueue needs the inbox's mutex held.
func (s *Session) enqueue(input store.Input) error {
	if !isCommand(input) {
		if err := s.entitle(input.Text); err != nil {
			return err
		}
	}
	if err := s.record(store.Entry{Queued: &input}); err != nil {
		return err
	}
	s.queue(input)
	if input.Origin == event.FromPlugin {
		s.inbox.fromBundles++
	}
	return nil
}

func (s *Session) queue(input store.Input) {
	s.inbox.accepted[input.ID], s.inbox.queue = event.Result{}, append(s.inbox.queue, input)
	s.emit(event.Queued{InputID: input.ID, Text: input.Text, Origin: input.Origin, Steer: input.Steer})
	s.inbox.nudge()
}

func (s *Session) restoreInbox(history *store.History) {
	s.inbox.accepted = history.Outcomes()
	for _, input := range history.Waiting() {
		s.queue(input)
	}
}

func (s *Session) linkInbox() link.Inbox {
	return link.Inbox{
		Send: s.Send, Answer: s.Answer, Cancel: s.Cancel, Stop: s.Stop, Left: s.inbox.nudge,
		Fork: func(name string) (string, error) { return s.Fork("", name, s.Messages()) },
		Commands: func() (listed []link.Command) {
			for _, command := range s.Commands() {
				listed = append(listed, link.Command{Name: command.Name, Description: command.Description, Bundle: command.Bundle})
			}
			return listed
		},
	}
}
