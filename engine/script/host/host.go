// Package host is the child's side of a VM: one goja runtime with an event
// loop, in a process that has given up everything but its socket to chi.
//
// The process exists to be thrown away. Past any limit it says where the script
// was, if it still can, and ends.
package host

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"chi/engine/script/wire"
)

// Requested reports whether args, a program's arguments after its name, ask for a script host.
func Requested(args []string) bool { return len(args) > 0 && args[0] == wire.HostCommand }

// Main runs the host until chi closes its socket or a limit is passed, and
// returns the exit status. The caller must then exit: script may still be running.
func Main(args []string, stderr io.Writer) int {
	if err := run(args); err != nil {
		fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func run(args []string) error {
	launch, err := wire.ParseLaunch(args)
	if err != nil {
		return err
	}
	// Non-blocking, so that waiting on chi holds no thread.
	if err := syscall.SetNonblock(wire.SocketFD, true); err != nil {
		return fmt.Errorf("no socket to chi: %w", err)
	}
	link := &link{socket: os.NewFile(wire.SocketFD, "chi"), limit: launch.MessageBytes}
	loadZone(launch.Zone)
	if err := confine(launch.MemoryBytes); err != nil {
		return fmt.Errorf("confine the script host: %w", err)
	}

	loop := newLoop(link, launch)
	go loop.run()
	hungUp := make(chan error, 1)
	go func() { hungUp <- link.receive(loop) }()

	select {
	case err := <-hungUp:
		return err
	case failure := <-loop.watchdog.verdict:
		body, _ := json.Marshal(failure)
		return errors.Join(errors.New(failure.Message), link.send(wire.Message{Kind: wire.Fatal, Body: body}))
	}
}

// loadZone reads the time zone for Date while files can still be opened.
func loadZone(name string) {
	if zone, err := time.LoadLocation(name); name != "" && err == nil {
		time.Local = zone
	}
	_ = time.Local.String() // loads it
}

// A link is the socket to chi.
type link struct {
	socket  *os.File
	limit   int
	writing sync.Mutex
}

func (l *link) send(m wire.Message) error {
	if err := wire.CheckSize(len(m.Body), l.limit); err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.socket.Write(m.Frame())
	return err
}

// receive never waits for the loop, so that it hears an Interrupt, or chi's
// end, whatever the script is doing.
func (l *link) receive(loop *loop) error {
	reader := bufio.NewReader(l.socket)
	for {
		message, err := wire.Read(reader, l.limit)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Kind == wire.Interrupt:
			loop.watchdog.end(wire.Failure{Message: "interrupted"})
		default:
			loop.inbox.Put(message)
		}
	}
}
