package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/proc"
)

// supervisorCommand is the first argument of a supervisor; the second is its task's folder.
const supervisorCommand = "__task-supervisor"

// The descriptors that a supervisor inherits.
const (
	socketFD = 3
	orderFD  = 4
)

// patience bounds a wait for a supervisor, which only one that is suspended runs out.
const patience = 10 * time.Second

// An order tells a new supervisor what to run. It travels through a pipe, so
// the environment is never on disk or in a process list.
type order struct {
	Definition Definition
	Env        [][]byte // JSON would mend a value that is not UTF-8
	MaxOutput  int64
}

// supervisorEnv keeps a supervisor small and still. With the collector's pacing
// off, the runtime does not wake to collect, and with GOMAXPROCS set it does not
// wake to recount the processors. A build with the race detector would sleep before it exits.
func supervisorEnv() []string {
	return []string{"GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=24MiB", "GORACE=atexit_sleep_ms=0"}
}

// launch makes the task's folder and starts its supervisor. After an error
// nothing has run, and nothing is left.
func (o Options) launch(r record, env []string) (folder, *link, error) {
	f := folder(filepath.Join(o.Dir, tasksName, r.ID))
	root := filepath.Dir(string(f))
	err := errors.Join(os.MkdirAll(root, disk.DirMode), refuseLink(root))
	if err == nil {
		err = os.Mkdir(string(f), disk.DirMode)
	}
	if err != nil {
		return f, nil, hint.With(fmt.Errorf("make the task's folder: %w", err), "the session's folder must be writable, and its disk have room")
	}
	link, err := o.startSupervisor(f, r, env)
	if err != nil {
		return f, nil, errors.Join(fmt.Errorf("start the task's supervisor: %w", err), os.RemoveAll(string(f)))
	}
	return f, link, nil
}

func (o Options) startSupervisor(f folder, r record, env []string) (*link, error) {
	// The socket comes before the record, so a task with a record and nobody listening is lost.
	socket, err := f.listen()
	if err != nil {
		return nil, hint.With(err, "point XDG_STATE_HOME at a disk that can hold Unix sockets")
	}
	defer socket.Close()
	output, err := os.OpenFile(f.file(outputName), os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, disk.FileMode)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	theirs, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer orders.Close() // a supervisor that gets no order exits
	_, err = proc.Start(proc.Spec{
		Argv: []string{proc.OwnBinary(o.Executable), supervisorCommand, string(f)}, Dir: "/", Env: supervisorEnv(),
		Stderr: output, ExtraFiles: []*os.File{socket, theirs},
	})
	theirs.Close()
	if err != nil {
		return nil, err
	}

	if err := f.save(r); err != nil { // while the supervisor starts up
		return nil, err
	}
	link, err := f.connect()
	if link == nil {
		return nil, errors.Join(errors.New("its socket does not answer"), err)
	}
	order := order{Definition: r.Definition, MaxOutput: int64(o.Config.OutputMB) << 20}
	for _, variable := range env {
		order.Env = append(order.Env, []byte(variable))
	}
	if err := errors.Join(orders.SetWriteDeadline(time.Now().Add(patience)), json.NewEncoder(orders).Encode(order)); err != nil {
		return nil, errors.Join(err, link.Close())
	}
	return link, nil
}
