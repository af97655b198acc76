package proc

import (
	"context"
	"errors"
	"sync"
)

// ErrClosed is returned for a command started in a Group after its Close.
var ErrClosed = errors.New("cannot start a command while shutting down")

// A Group owns the commands of a session or a VM, for as long as anything of
// them runs. The zero value is ready, and it is safe for concurrent use.
type Group struct {
	starting sync.RWMutex // shared by starts, so that Close misses none
	closed   bool
	live     sync.Map // of *Process
}

// Start starts a command that Close will stop.
func (g *Group) Start(spec Spec) (*Process, error) {
	g.starting.RLock()
	defer g.starting.RUnlock()
	if g.closed {
		return nil, ErrClosed
	}
	p, err := launch(spec)
	if err != nil {
		return nil, err
	}
	g.live.Store(p, nil)
	go func() {
		p.watch()
		g.live.Delete(p)
	}()
	return p, nil
}

// Run starts a command and waits for it. If ctx ends first, the command is
// stopped, or never started, and the Exit says Stopped. The error is for a
// command that could not start.
func (g *Group) Run(ctx context.Context, spec Spec) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{Code: -1, Stopped: true}, nil
	}
	p, err := g.Start(spec)
	if err != nil {
		return Exit{Code: -1}, err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop()
	}
	return p.Wait(), nil
}

// Close stops, in parallel, the commands that still run and the children that
// finished ones left in the background.
func (g *Group) Close() {
	g.starting.Lock()
	g.closed = true
	g.starting.Unlock()

	var stops sync.WaitGroup
	for p := range g.live.Range {
		stops.Go(p.(*Process).Stop)
	}
	stops.Wait()
}
