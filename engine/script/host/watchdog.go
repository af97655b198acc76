package host

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"chi/engine/script/wire"
)

const (
	patrolEvery = 10 * time.Millisecond
	// interruptGrace is how long an interrupted script gets to reveal its line.
	// Native code, such as a huge Array.fill, never does.
	interruptGrace = 100 * time.Millisecond
)

// A watchdog holds the script to its memory limit, and to the time limit of work
// that no call waits for; chi times the calls. It is idle while the script is.
type watchdog struct {
	launch    wire.Launch
	interrupt func()
	// verdict receives the failure that ends the process.
	verdict chan wire.Failure
	// calls counts the calls that have begun and not finished.
	calls atomic.Int32
	// inTimer is true during a timer's callback, which no call's deadline covers.
	inTimer atomic.Bool

	mu         sync.Mutex
	patrol     *time.Timer
	patrolling bool
	since      time.Time    // of the running task's unattended work; zero between tasks
	reason     wire.Failure // why the script was interrupted
}

func newWatchdog(launch wire.Launch, interrupt func()) *watchdog {
	w := &watchdog{launch: launch, interrupt: interrupt, verdict: make(chan wire.Failure, 1)}
	w.patrol = time.AfterFunc(time.Hour, w.inspect)
	w.patrol.Stop()
	return w
}

// enter marks the start of a task. One inspection follows even the shortest.
func (w *watchdog) enter() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
	if !w.patrolling {
		w.patrolling = true
		w.patrol.Reset(patrolEvery)
	}
}

func (w *watchdog) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
}

func (w *watchdog) inspect() {
	if w.overMemory() {
		w.end(wire.OverMemory(w.launch.MemoryBytes >> 20))
		return
	}
	w.mu.Lock()
	w.patrolling = !w.since.IsZero()
	if w.patrolling {
		w.patrol.Reset(patrolEvery)
		if w.calls.Load() > 0 && !w.inTimer.Load() {
			w.since = time.Now()
		}
	}
	overdue := w.patrolling && time.Since(w.since) > w.launch.Unattended
	w.mu.Unlock()
	if overdue {
		w.end(wire.Failure{Message: fmt.Sprintf("a timer or other background work ran for more than %s (limits.hook_ms)", w.launch.Unattended)})
	}
}

func (w *watchdog) overMemory() bool {
	limit := uint64(w.launch.MemoryBytes)
	if used := heapBytes(); used <= limit || used > limit*3/2 {
		return used > limit
	}
	runtime.GC() // garbage is not the script's fault
	return heapBytes() > limit
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// end interrupts the script, and gives the verdict without its line if the
// script is idle or does not yield.
func (w *watchdog) end(reason wire.Failure) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reason.Message != "" {
		return
	}
	w.reason = reason
	w.interrupt()
	grace := interruptGrace
	if w.since.IsZero() {
		grace = 0
	}
	time.AfterFunc(grace, func() { w.spent(wire.Failure{}) })
}

// spent gives the verdict. The reason for an interruption replaces the message.
func (w *watchdog) spent(failure wire.Failure) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reason.Message != "" {
		failure.Message, failure.Kind = w.reason.Message, w.reason.Kind
	}
	select {
	case w.verdict <- failure:
	default:
	}
}
