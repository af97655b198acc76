package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"time"

	"chi/engine/model/modeltest"
)

const checkpointRuns = 5

func checkpoints(b *bench) error {
	made := 0
	for _, files := range []int{10_000, 100_000} {
		if err := b.commitFiles(made, files); err != nil {
			return err
		}
		if err := b.measureCheckpoints(files); err != nil {
			return err
		}
		made = files
	}
	return nil
}

// commitFiles adds files of about 4 KB that compress as source code does, 20 to a folder.
func (b *bench) commitFiles(from, to int) error {
	random := rand.New(rand.NewPCG(1, uint64(from)))
	for i := from; i < to; i++ {
		var text strings.Builder
		for range 20 + random.IntN(120) {
			fmt.Fprintf(&text, "\tif value%d, err := step%x(ctx); err != nil {\n", random.IntN(1000), random.Uint32())
		}
		if err := b.write(fmt.Sprintf("work/d%d/d%d/f%d.go", i/1000, i/20%50, i), text.String()); err != nil {
			return err
		}
	}
	return cmp.Or(b.write("work/.gitignore", "*.o\n/build/\nnode_modules/\n"), b.write("work/a.txt", sampleText()),
		b.git("init", "-q"), b.git("-c", "core.compression=0", "add", "."), b.git("commit", "-qm", "files"))
}

func (b *bench) git(args ...string) error {
	settings := []string{"-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"}
	like := b.command()
	cmd := exec.CommandContext(b.ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.Env = like.Dir, like.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

func (b *bench) measureCheckpoints(files int) error {
	const shared = "home/.local/state/chi/checkpoints"
	checkpoint := b.timeToCommand("date +%s%N | tee a.txt")
	first := func() (float64, error) {
		if err := os.RemoveAll(b.path(shared)); err != nil {
			return 0, err
		}
		return checkpoint()
	}
	status := func() (float64, error) {
		start := time.Now()
		err := b.git("status")
		return millis(time.Since(start)), err
	}
	name := func(what string) string { return fmt.Sprintf("%d files: %s", files, what) }
	if err := b.report(figure{name("the first checkpoint"), "ms", float64(files) / 10}, median(3, first)); err != nil {
		return err
	}
	times, err := medians(checkpointRuns, status, checkpoint, b.timeToCommand("date +%s%N | cat"))
	if err != nil {
		return err
	}
	later, reading := times[1]-times[2], times[2]
	return cmp.Or(
		b.show(figure{name("git status"), "ms", 0}, times[0]),
		b.show(figure{name("a later checkpoint, in a new process"), "ms", 0}, later),
		b.show(figure{name("that, over git status"), "×", 1.5}, later/times[0]),
		b.show(figure{name("until a command that only reads"), "ms", 0}, reading),
	)
}

// timeToCommand samples the time from the model's call to the start of a command that prints the time, in milliseconds.
func (b *bench) timeToCommand(command string) sampler {
	return func() (float64, error) {
		defer b.server.play(sayDone)
		var called time.Time
		var started int64
		b.server.play(func(request modeltest.Request) modeltest.Reply {
			if last := request.Last(); last.Role == "tool" {
				_, _ = fmt.Sscan(last.Content, &started) // it stays 0
				return sayDone(request)
			}
			called = time.Now()
			return modeltest.Call("execute", fmt.Sprintf(`{"command":%q}`, command))
		})
		if _, err := b.run("-p", "go"); err != nil {
			return 0, err
		} else if started < called.UnixNano() {
			return 0, fmt.Errorf("date does not print nanoseconds: %w", errors.ErrUnsupported)
		}
		return millis(time.Unix(0, started).Sub(called)), nil
	}
}
