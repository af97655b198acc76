package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/inbox"
	"chi/engine/proc"
	"chi/engine/store"
)

// WorkerCommand is the hidden command that makes chi the worker of the session named after it.
const WorkerCommand = "__worker"

// handover bounds the wait for a session that is between two writers.
const handover = 30 * time.Second

// A Courier reaches a session whether it is live or not, by starting a detached worker for it.
type Courier struct {
	// Sessions is the folder of the sessions.
	Sessions   string
	Executable string
	// Env is the worker's environment, and Flags are added to its command line.
	Env, Flags []string
}

// Deliver has the session accept input, exactly once, and returns the client that did it.
func (c Courier) Deliver(ctx context.Context, id string, input store.Input) (*Client, error) {
	return c.reach(ctx, id, func(client *Client) error { return client.Send(ctx, input) })
}

// Attach returns a client of the session.
func (c Courier) Attach(ctx context.Context, id string) (*Client, error) {
	return c.reach(ctx, id, func(*Client) error { return nil })
}

func (c Courier) reach(ctx context.Context, id string, use func(*Client) error) (*Client, error) {
	for began := time.Now(); ; {
		client, err := Dial(ctx, c.Sessions, id)
		if errors.Is(err, ErrNotLive) && ctx.Err() == nil {
			client, err = c.startWorker(ctx, id)
		}
		if err == nil {
			if err = use(client); err == nil {
				return client, nil
			}
			client.Close()
		}
		passing := errors.Is(err, ErrNotLive) || errors.Is(err, inbox.ErrClosing) || errors.Is(err, ErrGone)
		if !passing {
			return nil, err
		} else if time.Since(began) > handover {
			return nil, errUnresponsive(id)
		}
		select {
		case <-time.After(10 * time.Millisecond): // a writer is on its way in or out
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// startWorker lets one of many senders start the worker, which the others then find.
func (c Courier) startWorker(ctx context.Context, id string) (*Client, error) {
	if store.Summarise(c.Sessions, id).ID == "" {
		return nil, fmt.Errorf("there is no session %q", id)
	}
	unlock, err := disk.Lock(filepath.Join(c.Sessions, id, "worker.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !store.IsLive(c.Sessions, id) {
		if err := c.spawn(ctx, id); err != nil {
			return nil, err
		}
	}
	return Dial(ctx, c.Sessions, id)
}

// spawn waits for the worker's one line on stdout. See Report.
func (c Courier) spawn(ctx context.Context, id string) error {
	report, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	_, err = proc.Start(proc.Spec{Argv: append([]string{c.Executable, WorkerCommand, id}, c.Flags...), Dir: "/", Env: c.Env, Stdout: stdout})
	if err = errors.Join(err, stdout.Close()); err != nil {
		return fmt.Errorf("start a worker: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = report.Close() })()
	line, _ := bufio.NewReader(report).ReadBytes('\n')
	var outcome frame
	if json.Unmarshal(line, &outcome) != nil {
		return errors.Join(ctx.Err(), errors.New("the session's worker ended before it was ready"))
	}
	return outcome.Fault.Err()
}

// Report is the line that a worker prints once it listens, or has failed to.
func Report(err error) []byte {
	if errors.Is(err, store.ErrLive) { // another writer came first, which the sender will find
		err = inbox.ErrClosing
	}
	return encode(frame{Fault: hint.FaultOf(err)})
}
