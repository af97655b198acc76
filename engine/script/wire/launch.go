package wire

import (
	"fmt"
	"strconv"
	"time"
)

// HostCommand is the hidden first argument that makes chi a script host.
const HostCommand = "__script-host"

// HostEnvironment is a host's only variable. The watchdog gets its turn by
// preemption, so more processors would only spin beside every call, and use up
// the address space. Giving them up after the start costs a sixth of a host's page faults.
const HostEnvironment = "GOMAXPROCS=1"

// SocketFD is the host's end of the socket pair.
const SocketFD = 3

// A Launch is what a host must know before it confines itself.
type Launch struct {
	Bundle       string // only so that ps shows it
	Zone         string // the user's $TZ
	MemoryBytes  int
	MessageBytes int
	// Unattended bounds a run of script that no call is waiting for, such as a timer's.
	Unattended time.Duration
}

// Args renders l as the arguments of a host process.
func (l Launch) Args() []string {
	return []string{HostCommand, l.Bundle, l.Zone, strconv.Itoa(l.MemoryBytes), strconv.Itoa(l.MessageBytes), l.Unattended.String()}
}

// ParseLaunch is the inverse of Args.
func ParseLaunch(args []string) (Launch, error) {
	if len(args) == len(Launch{}.Args()) {
		memory, _ := strconv.Atoi(args[3])
		message, _ := strconv.Atoi(args[4])
		unattended, _ := time.ParseDuration(args[5])
		if memory > 0 && message > 0 && unattended > 0 {
			return Launch{args[1], args[2], memory, message, unattended}, nil
		}
	}
	return Launch{}, fmt.Errorf("%s is started by chi itself", HostCommand)
}
