package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A bench is one benchmark's user: a HOME, a working folder beside it, and a
// config.yml that names the server's model.
type bench struct {
	ctx     context.Context
	program string // chi, or pi beside it
	root    string // holds home, work and tmp
	server  *server
	out     io.Writer
	env     []string // beyond the clean one
}

const configFile = "home/.config/chi/config.yml"

func newBench(ctx context.Context, chi string, out io.Writer) (*bench, error) {
	root, err := os.MkdirTemp("", "chi-bench-")
	if err != nil {
		return nil, err
	}
	b := &bench{ctx: ctx, program: chi, root: root, server: newServer(), out: out}
	err = errors.Join(b.configure(""), os.Mkdir(b.path("work"), 0o700), os.Mkdir(b.path("tmp"), 0o700))
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *bench) close() error {
	b.server.Close()
	return os.RemoveAll(b.root)
}

func (b *bench) path(name string) string { return filepath.Join(b.root, name) }

// write makes a file, such as work/a.txt, and its folders.
func (b *bench) write(name, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(b.path(name)), 0o700), os.WriteFile(b.path(name), []byte(text), 0o600))
}

// configure writes config.yml: the server's model, then more.
func (b *bench) configure(more string) error {
	return b.write(configFile, fmt.Sprintf("model: bench:instant\nhosts: {bench: {url: %s/v1}}\n%s", b.server.URL, more))
}

// command prepares chi to run in the working folder, with a clean environment.
func (b *bench) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, b.program, args...)
	cmd.Dir = b.path("work")
	cmd.Env = append([]string{"HOME=" + b.path("home"), "TMPDIR=" + b.path("tmp"), "PATH=/usr/local/bin:/usr/bin:/bin"}, b.env...)
	return cmd
}

// run runs chi to its end, and returns its stdout.
func (b *bench) run(args ...string) (string, error) {
	return b.runBeside(func(int) {}, args...)
}

// runBeside is run that calls watch once chi has started. chi is reaped only after watch returns.
func (b *bench) runBeside(watch func(pid int), args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := b.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return "", err
	}
	watch(cmd.Process.Pid)
	if err := cmd.Wait(); err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", b.program, strings.Join(args, " "), err, &stderr)
	}
	return stdout.String(), nil
}

// wallTime samples the program's time from start to exit, in milliseconds.
func (b *bench) wallTime(args ...string) sampler {
	return func() (float64, error) {
		start := time.Now()
		_, err := b.run(args...)
		return millis(time.Since(start)), err
	}
}
