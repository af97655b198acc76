package builtins_test

import (
	"context"
	"io"
	"os"
	"syscall"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
)

func TestProcesses(t *testing.T) {
	t.Parallel()
	Start(t, Setup{Bundles: []Files{Suite(t, "permissions: {shell: true}", "testdata/process.js")}, Config: patient}).RunSuite(t)
}

// A process holds a pipe open, so reading that to its end waits for the process's.
func TestProcessesEndWithTheirOwner(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("js", "permissions: {shell: true, write: [pipe]}")}, Config: patient})
	pipe := s.Services.Project.Cwd + "/pipe"
	must(t, syscall.Mkfifo(pipe, 0o600))
	holdPipe := func(ctx context.Context, call string) (awaitEnd func()) {
		done := make(chan event.Status, 1)
		go func() { done <- s.Run(ctx, `/js await ctx.process.`+call+`(["sh", "-c", "sleep 600 > pipe; :"])`) }()
		reader, err := os.Open(pipe)
		must(t, err)
		return func() {
			defer reader.Close()
			_, err := io.ReadAll(reader)
			must(t, err)
			<-done
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	awaitEnd := holdPipe(ctx, "run")
	cancel()
	awaitEnd()

	awaitEnd = holdPipe(t.Context(), "spawn")
	wantText(t, s.Command("/js-crash").Error, "stack overflow")
	awaitEnd()

	awaitEnd = holdPipe(t.Context(), "spawn")
	s.Close()
	awaitEnd()
}
