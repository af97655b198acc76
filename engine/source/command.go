package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"chi/engine/bundle"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/proc"
)

// runForBundle runs a command that a verified bundle wrote.
func (f Fetcher) runForBundle(ctx context.Context, source Source, entry bundle.Entry, template string) (output, error) {
	if !entry.Bundle.Granted.Shell {
		return output{}, hint.With(fmt.Errorf("bundle %s has no permission to run a command", entry.Name),
			"put shell: true under permissions in its manifest.yml, and install it again")
	}
	if err := entry.Bundle.VerifyScripts(); err != nil {
		return output{}, err
	}
	variables := map[string]string{"{bundle_dir}": bundleDirVariable}
	if source.URL != "" {
		variables["{url}"] = urlVariable
	}
	command, err := fillTemplate(template, variables)
	if err != nil {
		return output{}, fmt.Errorf("bundle %s: %w", entry.Name, err)
	}
	env := f.Env
	if f.BundleEnv != nil {
		env = f.BundleEnv(entry)
	}
	return f.run(ctx, source, command, append(slices.Clip(env), urlVariable+"="+source.URL, bundleDirVariable+"="+entry.Bundle.Dir))
}

func (f Fetcher) run(ctx context.Context, source Source, command string, env []string) (output, error) {
	dir, previous := f.Dir, ""
	if info, err := os.Stat(source.Dir); err == nil && info.IsDir() {
		dir = source.Dir
	}
	if source.Snapshot.Revision > 0 {
		previous = source.pathAt(source.Snapshot.Revision)
	}
	stdout, stderr := &limitedBuffer{full: make(chan struct{})}, proc.NewCapture(maxLineBytes, proc.KeepTail)
	process, err := f.Group.Start(proc.Spec{
		Argv: shellArgv(command, env), Dir: dir, Stdout: stdout, Stderr: stderr,
		Env: append(slices.Clip(env), "PWD="+dir, "CHI_CONTEXT_NAME="+source.Name, "CHI_CONTEXT_PREVIOUS="+previous),
	})
	if err != nil {
		return output{}, err
	}
	select {
	case <-process.Done():
	case <-stdout.full:
	case <-ctx.Done():
	}
	process.Stop() // after a normal end too, or what each poll left behind would pile up
	exit := process.Wait()
	switch {
	case stdout.data.Len() > MaxBytes:
		return output{}, tooMuch()
	case exit.Stopped:
		return output{}, proc.ErrClosed
	case exit.Code != 0:
		return output{}, describeFailure(exit, plain.Line(stderr.String(), maxLineBytes))
	}
	return parseOutput(stdout.data.Bytes())
}

func describeFailure(exit proc.Exit, stderr string) error {
	reason := fmt.Sprintf("exit status %d", exit.Code)
	if exit.Signal != "" {
		reason = "killed by " + exit.Signal
	}
	if stderr != "" {
		reason += ": " + stderr
	}
	return errors.New(reason)
}

// A limitedBuffer closes full once it holds more than MaxBytes, and then drops the rest.
type limitedBuffer struct {
	data bytes.Buffer
	full chan struct{}
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data.Len() <= MaxBytes {
		if b.data.Write(p); b.data.Len() > MaxBytes {
			close(b.full)
		}
	}
	return len(p), nil
}

// shellArgv picks the shell that the execute tool would, so that a command tried there works here.
func shellArgv(command string, env []string) []string {
	shell := []string{"/bin/sh"}
	if bash, err := proc.LookPath("bash", env); err == nil {
		shell = []string{bash, "--norc"}
	}
	return append(shell, "-c", "--", command)
}
