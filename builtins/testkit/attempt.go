package testkit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/script"
)

// maxInstances bounds the instances that one test holds open, each a process.
const maxInstances = 32

var errTestEnded = errors.New("its test has ended")

// An attempt is one test while it runs.
type attempt struct {
	*runner
	ctx    context.Context
	cancel context.CancelFunc
	// patience is how long the test may keep its VM busy.
	patience time.Duration
	// work counts the test's calls that are under way.
	work sync.WaitGroup
	// instances is guarded by the runner's mutex.
	instances map[int]*instance
}

// A step is what one of the kit's methods does to an instance.
type step func(in *instance, ctx context.Context, args arguments) (any, error)

// arguments decodes what follows the instance's id, as script.Args.Decode does.
type arguments func(pairs ...any) error

// method makes a method of a step, which ends with its test at the latest. The
// faults of the bundle so far take the place of its result.
func (r *runner) method(find func(*attempt, int) (*instance, error), run step) script.Method {
	return script.Method{Mode: script.Concurrent, Run: func(ctx context.Context, request *script.Request) (any, error) {
		var id int
		if err := request.Decode("id", &id); err != nil {
			return nil, err
		}
		in, err := r.enter(find, id)
		if err != nil {
			return nil, err
		}
		defer in.work.Done()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(in.ctx, cancel)()

		result, err := run(in, ctx, func(pairs ...any) error { return request.Decode(append([]any{"id", &id}, pairs...)...) })
		if session := in.open.Load(); session != nil {
			session.Probe().Settle(ctx)
		}
		if faults := in.takeFaults(); faults != nil {
			return nil, faults
		}
		return result, err
	}}
}

func (r *runner) enter(find func(*attempt, int) (*instance, error), id int) (*instance, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.attempt == nil {
		return nil, errTestEnded
	}
	in, err := find(r.attempt, id)
	if err == nil {
		in.work.Add(1)
	}
	return in, err
}

func (a *attempt) existing(id int) (*instance, error) {
	if in := a.instances[id]; in != nil {
		return in, nil
	}
	return nil, hint.With(errors.New("this instance ended with the test that loaded it"), "call load in each test")
}

func (a *attempt) create(id int) (*instance, error) {
	held := 0
	for _, in := range a.instances {
		if !in.released.Load() {
			held++
		}
	}
	if held >= maxInstances || a.instances[id] != nil {
		return nil, hint.With(fmt.Errorf("a test may hold %d instances at once", maxInstances), "close those that it is done with")
	}
	a.instances[id] = &instance{attempt: a, id: id, withdraw: func() {}, commands: map[string]event.CommandEnd{}}
	return a.instances[id], nil
}

// end stops what the test left running, and removes its homes. No call can enter any more.
func (a *attempt) end() {
	a.cancel()
	a.work.Wait()
	for _, in := range a.instances {
		// Before the close, which may cut handlers short.
		if faults := in.takeFaults(); faults != nil {
			a.fail(faults)
		}
		if err := errors.Join(in.release(a.ctx), in.removeHome()); err != nil {
			a.fail(err)
		}
	}
}
