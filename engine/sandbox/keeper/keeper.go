// Package keeper starts programs in the sandbox, by way of a helper process.
//
// The helper is chi, re-executed. It holds no secret, is the parent of the
// programs and adopts their daemons, and answers the system calls that the
// kernel cannot judge alone. When its socket to chi closes, for whatever
// reason, it ends them all.
package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"chi/engine/hint"
	"chi/engine/proc"
	"chi/engine/sandbox"
)

// patience bounds a wait for the helper, which only one that is suspended runs out.
const patience = 10 * time.Second

// Options describe a Keeper.
type Options struct {
	// Executable is chi's own binary, whose main calls Main.
	Executable string
	// Session is an id. The programs of all Keepers that share it may signal each other.
	Session string
}

// A Keeper is chi's side of one helper, which starts on first use, and again
// if it has died. It is safe for concurrent use.
type Keeper struct {
	options Options
	probe   func() (sandbox.Support, error)

	mu      sync.Mutex
	closed  bool
	helper  *proc.Process // nil until first use
	control *net.UnixConn
}

// New returns a Keeper. It starts nothing.
func New(options Options) *Keeper {
	k := &Keeper{options: options}
	k.probe = sync.OnceValues(func() (sandbox.Support, error) {
		c, answer, err := k.ask(request{wish: wishProbe})
		if err == nil {
			c.Close()
		}
		return answer.Support, err
	})
	return k
}

// Probe tries the sandbox, once, and returns what this machine enforces. An
// error says why it does not work here; no program starts under a policy then.
func (k *Keeper) Probe() (sandbox.Support, error) { return k.probe() }

// Close ends all that is left of the programs, their daemons included, within a second.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.closed = true
	k.dismiss()
}

// dismiss needs mu to be held.
func (k *Keeper) dismiss() {
	if k.helper == nil {
		return
	}
	k.control.Close()
	select {
	case <-k.helper.Done():
	case <-time.After(time.Second):
		k.helper.Kill()
	}
	k.helper = nil
}

// ask sends a request over a channel of its own, and returns that with the first answer.
func (k *Keeper) ask(r request) (*channel, answer, error) {
	var first answer
	c, err := k.open(r.program.Files)
	if errors.Is(err, proc.ErrClosed) {
		return nil, first, err
	}
	if err == nil {
		err = errors.Join(c.SetDeadline(time.Now().Add(patience)), r.write(c), c.receive(&first), c.SetDeadline(time.Time{}))
	}
	if err != nil {
		err = hint.With(fmt.Errorf("the sandbox's helper does not answer: %w", err), "try again; the machine may be short of memory, processes or open files")
	} else if err = first.err(); err == nil {
		return c, first, nil
	}
	if c != nil {
		c.Close()
	}
	return nil, first, err
}

// open gives the helper one end of a new channel, and files.
func (k *Keeper) open(files []*os.File) (*channel, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	files = append([]*os.File{theirs}, files...)

	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.closed:
		err = proc.ErrClosed
	case k.helper == nil || sendFiles(k.control, files) != nil:
		k.dismiss()
		if err = k.start(); err == nil {
			err = sendFiles(k.control, files)
		}
	}
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &channel{ours, json.NewDecoder(ours)}, nil
}

// start needs mu to be held.
func (k *Keeper) start() error {
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	k.helper, err = proc.Start(proc.Spec{
		Argv: []string{proc.OwnBinary(k.options.Executable), helperCommand, k.options.Session}, Dir: "/",
		// A confined thread cannot signal the others, which is how Go would preempt them.
		Env:   []string{"GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=24MiB", "GODEBUG=asyncpreemptoff=1", "GORACE=atexit_sleep_ms=0"},
		Stdin: theirs, Alone: true,
	})
	if err != nil {
		ours.Close()
		return err
	}
	k.control = ours
	return nil
}
