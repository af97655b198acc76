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
func (f Fetcher) runForBundle(ctx context.Context, source job, entry bundle.Entry, template string) (Output, error) {
	if !entry.Bundle.Granted.Shell {
		return Output{}, hint.With(fmt.Errorf("bundle %s has no permission to run a command", entry.Name),
			"put shell: true under permissions in its manifest.yml, and install it again")
	}
	if err := entry.Bundle.VerifyScripts(); err != nil {
		return Output{}, err
	}
	if f.Track != nil {
		untrack, err := f.Track()
		if err != nil {
			return Output{}, err
		}
		defer untrack()
	}
	variables := map[string]string{"{bundle_dir}": bundleDirVariable}
	if source.URL != "" {
		variables["{url}"] = urlVariable
	}
	command, err := fillTemplate(template, variables)
	if err != nil {
		return Output{}, fmt.Errorf("bundle %s: %w", entry.Name, err)
	}
	env := f.Env
	if f.BundleEnv != nil {
		env = f.BundleEnv(entry)
	}
	spec := f.spec(source, command, append(slices.Clip(env), urlVariable+"="+source.URL, bundleDirVariable+"="+entry.Bundle.Dir))
	if f.Programs == nil || f.StandIn != nil {
		return f.run(ctx, spec, nil)
	}
	programs := f.Programs(entry)
	defer programs.Close()
	end, err := programs.Enter(&spec, source.previous)
	if err != nil {
		return Output{}, err
	}
	return f.run(ctx, spec, end)
}

// Programs holds a bundle's commands to its grant, as executor.Programs does.
type Programs interface {
	Enter(spec *proc.Spec, inputs ...string) (end func(exit proc.Exit, stderr string) (string, error), err error)
	Close()
}

func (f Fetcher) spec(source job, command string, env []string) proc.Spec {
	dir := f.Dir
	if info, err := os.Stat(source.Dir); err == nil && info.IsDir() {
		dir = source.Dir
	}
	return proc.Spec{
		Argv: proc.ShellArgv(command, env), Dir: dir,
		Env: append(proc.WithPWD(env, dir), "CHI_CONTEXT_NAME="+source.Name, "CHI_CONTEXT_PREVIOUS="+source.previous),
	}
}

// run takes the end of a confined command, or nil.
func (f Fetcher) run(ctx context.Context, spec proc.Spec, end func(proc.Exit, string) (string, error)) (Output, error) {
	stdout, stderr := &limitedBuffer{full: make(chan struct{})}, proc.NewCapture(maxLineBytes, proc.KeepTail)
	spec.Stdout, spec.Stderr = stdout, stderr
	process, err := f.start(ctx, spec)
	if err != nil {
		return Output{}, err
	}
	select {
	case <-process.Done():
	case <-stdout.full:
	case <-ctx.Done():
	}
	process.Stop() // after a normal end too, or what each poll left behind would pile up
	exit := process.Wait()
	complaints := stderr.String()
	if end != nil {
		if complaints, err = end(exit, complaints); err != nil {
			return Output{}, fmt.Errorf("%w; %s", err, hint.Of(err)) // a snapshot keeps only the message
		}
	}
	switch {
	case stdout.data.Len() > MaxBytes:
		return Output{}, tooMuch()
	case exit.Stopped:
		return Output{}, proc.ErrClosed
	case exit.Code != 0:
		return Output{}, describeFailure(exit, plain.Line(complaints, maxLineBytes))
	}
	return parseOutput(stdout.data.Bytes())
}

func (f Fetcher) start(ctx context.Context, spec proc.Spec) (proc.Running, error) {
	if f.StandIn != nil {
		return f.StandIn(ctx, spec)
	}
	return f.Group.Start(spec)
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
