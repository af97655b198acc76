// Eval has a real model do small tasks through chi, and prints which of them pass their checks.
//
//	go run ./scripts/eval [-pi PATH] [-steps N] [-out DIR] bin/chi HOST:MODEL [TASK...]
//
// Each task gets a new repository and a new HOME, with only the hosts of the user's config.yml.
// No time limit decides a result, and a failed task is no failure of the program.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"chi/engine/disk"
	"chi/engine/plain"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("eval", flag.ContinueOnError)
	pi := flags.String("pi", "", "pi's executable, by its absolute `path`, to run it on the same tasks")
	maxSteps := flags.Int("steps", 20, "the most requests for one task")
	transcripts := flags.String("out", "bin/eval", "the `folder` for each attempt's events")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() < 2 {
		return errors.New("name a model, as in make eval MODEL=ollama:qwen3")
	}
	chi, badPath := filepath.Abs(flags.Arg(0))
	model, badModel := findTarget(flags.Arg(1))
	tasks, badTask := loadTasks(flags.Args()[2:])
	if err := errors.Join(badPath, badModel, badTask); err != nil {
		return err
	}
	agents := []agent{chiAgent(chi, model, *maxSteps)}
	if *pi != "" {
		rival, err := piAgent(*pi, model, *maxSteps)
		if err != nil {
			return err
		}
		agents = append(agents, rival)
	}
	root, err := os.MkdirTemp("", "eval")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	e := evaluation{newScratch(root+"/s", chi, model.host.KeyEnv, "HTTPS_PROXY", "NO_PROXY"), tasks, *transcripts, out}
	for _, t := range tasks {
		if err := e.scratch.verify(ctx, t); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	for _, g := range agents {
		if err := e.score(ctx, g); err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
	}
	return nil
}

type evaluation struct {
	scratch     scratch
	tasks       []task
	transcripts string
	out         io.Writer
}

// score prints a line for each task as it ends, and then the totals.
func (e evaluation) score(ctx context.Context, g agent) error {
	report := func(name, result string, a attempt) error {
		_, err := fmt.Fprintf(e.out, "%-4s %-22s %-6s %3d steps %7d tokens in %6d out  %s\n", g.name, name, result, a.steps, a.prompt, a.completion, plain.Line(a.failure, 80))
		return err
	}
	var total attempt
	passes := 0
	for _, t := range e.tasks {
		a, passed, err := e.attempt(ctx, g, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		result := "FAIL"
		if passed {
			result, passes = "pass", passes+1
		}
		if err := report(t.name, result, a); err != nil {
			return err
		}
		total = attempt{steps: total.steps + a.steps, prompt: total.prompt + a.prompt, completion: total.completion + a.completion}
	}
	return report("all", fmt.Sprintf("%d/%d", passes, len(e.tasks)), total)
}

func (e evaluation) attempt(ctx context.Context, g agent, t task) (a attempt, passed bool, err error) {
	if err := os.MkdirAll(e.transcripts, disk.DirMode); err != nil {
		return a, false, err
	}
	transcript, err := os.Create(filepath.Join(e.transcripts, g.name+"-"+t.name+".jsonl"))
	if err != nil {
		return a, false, err
	}
	a, err = g.try(ctx, e.scratch, t, transcript)
	if err = errors.Join(err, transcript.Close()); err != nil {
		return a, false, err
	}
	passed, err = e.scratch.passes(ctx, t, a.answer)
	return a, passed, err
}
