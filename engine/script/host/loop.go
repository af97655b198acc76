package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"chi/engine/script/wire"
)

// maxCallDepth bounds JavaScript recursion well inside maxNativeStack.
const maxCallDepth = 2000

// A loop owns the goja runtime. Only the goroutine in run touches it.
type loop struct {
	vm       *goja.Runtime
	link     *link
	inbox    *inbox
	watchdog *watchdog
	timers   timers

	native   *goja.Object            // what js/*.js know as host
	runtime  *goja.Object            // what js/runtime.js returned
	modules  map[string]*goja.Object // js/*.js, once evaluated
	program  []byte                  // until it is evaluated
	rejected rejections
}

func newLoop(link *link, launch wire.Launch) *loop {
	vm := goja.New()
	vm.SetMaxCallStackSize(maxCallDepth)
	// Else goja reads the file that a sourceMappingURL comment names, in eval too.
	vm.SetParserOptions(parser.WithDisableSourceMaps)
	l := &loop{
		vm:       vm,
		link:     link,
		inbox:    newInbox(),
		watchdog: newWatchdog(launch, func() { vm.Interrupt(nil) }),
		modules:  map[string]*goja.Object{},
	}
	l.rejected.site = l.site
	vm.SetPromiseRejectionTracker(l.rejected.track)
	return l
}

func (l *loop) run() {
	l.task(func() error {
		l.native = l.natives()
		if err := l.defineGlobals(); err != nil {
			return err
		}
		l.runtime = l.module("runtime")
		return nil
	})
	alarm := time.NewTimer(0)
	for {
		select {
		case <-l.inbox.Ready():
			for _, message := range l.inbox.Take() {
				l.task(func() error { return l.deliver(message) })
			}
		case <-alarm.C:
			if due := l.timers.takeDue(time.Now()); due != nil {
				l.task(func() error { return l.fire(due) })
			}
		}
		if next, ok := l.timers.next(); ok {
			alarm.Reset(time.Until(next))
		}
	}
}

// task runs one turn of the event loop, microtasks included, under the watchdog.
func (l *loop) task(work func() error) {
	l.watchdog.enter()
	err := work()
	for err == nil && l.rejected.any() {
		for _, lost := range l.rejected.take() {
			err = errors.Join(err, l.invoke("uncaught", lost.promise.Result(), "unhandled rejection", lost.site))
		}
	}
	if err != nil {
		// What script cannot catch also drops pending microtasks: the VM is spent.
		l.watchdog.spent(describe(err))
		select {}
	}
	l.watchdog.leave()
}

func (l *loop) deliver(m wire.Message) error {
	switch m.Kind {
	case wire.Compile:
		return l.compile(m)
	case wire.Inspect:
		return l.link.send(wire.Message{Kind: wire.Resolve, ID: m.ID, Body: inspect()})
	case wire.Program:
		l.program = m.Body
		return nil
	case wire.State:
		return l.invoke("setState", string(m.Body))
	case wire.Call:
		l.watchdog.calls.Add(1)
		return l.invoke("call", m.ID, m.Method, string(m.Body))
	case wire.Cancel:
		return l.invoke("cancel", m.ID)
	case wire.Resolve, wire.Reject:
		return l.invoke("settle", m.ID, m.Kind == wire.Resolve, string(m.Body))
	default:
		return fmt.Errorf("unexpected message of kind %d", m.Kind)
	}
}

// invoke calls one of the functions that js/runtime.js returned.
func (l *loop) invoke(name string, args ...any) error {
	function, _ := goja.AssertFunction(l.runtime.Get(name))
	values := make([]goja.Value, len(args))
	for i, arg := range args {
		values[i] = l.vm.ToValue(arg)
	}
	_, err := function(goja.Undefined(), values...)
	return err
}
