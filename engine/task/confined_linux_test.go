package task

import (
	"os"
	"path/filepath"
	"testing"

	"chi/engine/fspath"
	"chi/engine/sandbox"
	"chi/engine/sandbox/box"
)

func TestAConfinedTaskStaysSoWithoutItsSession(t *testing.T) {
	t.Parallel()
	dir := fspath.Resolve(t.TempDir())
	hidden := filepath.Join(dir, "hidden")
	must(t, os.WriteFile(hidden, []byte("key"), 0o600))
	gate := newFifo(t, dir, "gate")
	terms := &box.Terms{Policy: sandbox.Policy{Read: []string{"/"}, Hide: []string{hidden}}}

	first := open(t, dir)
	task, err := first.Start(t.Context(), Spec{Command: "read line < gate; cat hidden; chmod 644 hidden", Env: first.options.Env, Terms: terms})
	must(t, err)
	first.Close()
	gate.release(t)

	second := open(t, dir, func(o *Options) { o.Terms = func(string, []string) (*box.Terms, error) { return terms, nil } })
	refused := func(id string) {
		output, err := os.ReadFile(second.await(id).OutputFile)
		must(t, err)
		contains(t, string(output), "hidden: Permission denied", "the sandbox refused reading "+hidden, "a change to the mode, owner, times or attributes of "+hidden)
	}
	refused(task.ID)
	again, err := second.Rerun(t.Context(), task.ID)
	must(t, err)
	gate.release(t)
	refused(again.ID)
}
