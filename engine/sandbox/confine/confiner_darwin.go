package confine

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"

	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/proc"
	"chi/engine/sandbox"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// probeScript tries both sides of each wall. Its arguments are a folder, an open port and a closed one.
const probeScript = `cd "$1" || exit
echo x > open/file && read line < open/file || { echo "an allowed file was refused"; exit 1; }
(: <> /dev/tcp/127.0.0.1/$2) || { echo "an allowed port was refused"; exit 1; }
exec 2> /dev/null
(read line < open/hidden) && { echo "a hidden file was read"; exit 1; }
(echo x > file) && { echo "a file was written outside"; exit 1; }
(: <> /dev/tcp/127.0.0.1/$3) && { echo "a closed port was reached"; exit 1; }
kill -0 $PPID && { echo "a process outside could be signalled"; exit 1; }
exit 0`

// A Confiner starts confined programs. It is safe for concurrent use.
type Confiner struct{ reaper *proc.Reaper }

// New returns a Confiner once it has seen the sandbox work.
func New(options Options) (*Confiner, error) {
	c := &Confiner{options.Reaper}
	if err := c.probe(); err != nil {
		return nil, hint.With(fmt.Errorf("macOS's sandbox does not work here: %w", err), "it cannot start inside another sandbox: run chi outside that")
	}
	return c, nil
}

// Support says what this machine enforces.
func (c *Confiner) Support() sandbox.Support {
	return sandbox.Support{Mechanism: "Seatbelt", Limits: []string{
		"A command can signal only its own processes, not those of an earlier command.",
		"A daemon that leaves its command's session stays confined, but outlives chi.",
		"macOS does not say what it refused.",
	}}
}

// Start starts program under policy. Nothing is known of what it is refused.
func (c *Confiner) Start(policy sandbox.Policy, program proc.Program, _ *Refusals) (proc.Leader, error) {
	program.Argv = slices.Concat([]string{sandboxExec}, Seatbelt(policy), []string{"--", program.Path}, program.Argv[1:])
	program.Path = sandboxExec
	return c.reaper.Fork(program)
}

func (c *Confiner) probe() error {
	dir, err := os.MkdirTemp("", "chi-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = fspath.Resolve(dir)
	open := filepath.Join(dir, "open")
	policy := sandbox.Policy{Read: []string{"/"}, Write: []string{open}, Sockets: []string{open}, Hide: []string{open + "/hidden"}, Loopback: true}
	if err := errors.Join(os.Mkdir(open, disk.DirMode), os.WriteFile(policy.Hide[0], []byte("x\n"), disk.FileMode)); err != nil {
		return err
	}
	argv := []string{"bash", "-c", probeScript, "probe", dir}
	for range 2 {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		defer listener.Close()
		port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
		argv, policy.ClosedPorts = append(argv, fmt.Sprint(port)), []uint16{port}
	}

	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ours.Close()
	leader, err := c.Start(policy, proc.Program{Path: "/bin/bash", Argv: argv, Files: []*os.File{theirs, theirs, theirs}}, nil)
	theirs.Close()
	if err != nil {
		return err
	}
	defer leader.Release()
	said, _ := io.ReadAll(ours)
	if exit := leader.Await(); exit.Code != 0 {
		return fmt.Errorf("its probe failed: %s", plain.Line(string(said)+exit.Signal, 300))
	}
	return nil
}
