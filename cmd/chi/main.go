// Chi is a coding agent that is extended by sandboxed bundles of JavaScript.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"chi/cmd/chi/internal/cli"
	"chi/engine/sandbox/keeper"
	"chi/engine/script/host"
	"chi/engine/task"
)

func main() {
	if task.SupervisorRequested(os.Args[1:]) {
		os.Exit(task.SupervisorMain(os.Args[1:], os.Stderr))
	}
	if keeper.Requested(os.Args[1:]) {
		os.Exit(keeper.Main(os.Args[1:], os.Stdin))
	}
	if host.Requested(os.Args[1:]) {
		os.Exit(host.Main(os.Args[1:], os.Stderr))
	}
	cwd, err := os.Getwd()
	if err != nil {
		fmt.Fprintf(os.Stderr, "chi: the working folder cannot be found: %v\nhint: cd to a folder that exists\n", err)
		os.Exit(cli.ExitFailure)
	}
	executable, err := os.Executable()
	if err != nil {
		fmt.Fprintf(os.Stderr, "chi: its own binary cannot be found: %v\n", err)
		os.Exit(cli.ExitFailure)
	}
	os.Exit(run(untilSignal(), cli.Process{
		Args: os.Args[1:], Env: os.Environ(), Cwd: cwd, Executable: executable,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Now: time.Now, ShortLived: delayFirstCollection,
	}))
}

// untilSignal returns a context that a signal to quit ends, with the exit status as its cause.
func untilSignal() context.Context {
	// A closed pipe on stdout must be an error to clean up after, not sudden death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as nohup leaves it
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		status := cli.ExitStatus(128 + (<-signals).(syscall.Signal))
		cancel(status)
		// A second signal is for a clean-up that is stuck, as on a pipe that nobody reads.
		<-signals
		time.Sleep(time.Second)
		os.Exit(int(status))
	}()
	return ctx
}
