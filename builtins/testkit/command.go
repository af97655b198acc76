package testkit

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"chi/builtins"
	"chi/engine/proc"
)

// startCommand plays a provider's command line from the canned processes.
func (in *instance) startCommand(ctx context.Context, spec proc.Spec) (proc.Running, error) {
	return in.startProcess(ctx, commandOf(spec))
}

// commandOf describes what chi would start, with a shell line as a test knows it.
func commandOf(spec proc.Spec) builtins.Command {
	argv := spec.Argv
	if line := argv[len(argv)-1]; slices.Equal(argv, proc.ShellArgv(line, spec.Env)) {
		argv = wordsOf(line, spec.Env)
	}
	return builtins.Command{Argv: argv, Dir: spec.Dir, Env: spec.Env, Stdout: spec.Stdout, Stderr: spec.Stderr}
}

// wordsOf returns the arguments that a shell would make of a plain command, and sh -c LINE for any other.
func wordsOf(line string, env []string) []string {
	whole := []string{"sh", "-c", line}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "cmd")
	if err != nil || len(file.Stmts) != 1 {
		return whole
	}
	call, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns) > 0 || len(file.Stmts[0].Redirs) > 0 {
		return whole
	}
	// It runs nothing: a command substitution is an error too.
	noProcesses := func(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported }
	words, err := expand.Fields(&expand.Config{Env: expand.ListEnviron(env...), ProcSubst: noProcesses}, call.Args...)
	if err != nil {
		return whole
	}
	return words
}
