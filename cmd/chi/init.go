package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/setup"
	"chi/cmd/chi/internal/terminal"
	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
)

const coreProfile = "core"

type initFlags struct {
	setup.Request
	core, noCore, list bool
}

func initCommand() command {
	return command{
		name:    "init",
		summary: "Choose a model, and write it to config.yml.",
		details: `It asks for a host, and lists the models of that host alone. The rest of config.yml stays as it is.
A key is never stored, only the name of its variable. With --model, nothing is asked and no host is contacted:

  chi init --model ollama:qwen3 --core
  chi init --url https://llm.example.com/v1 --key-env LLM_KEY --model big

Exit status: 1 if config.yml was not written; 2 for usage, and for neither a terminal nor --model.`,
		setup: func(flags *pflag.FlagSet) action {
			var f initFlags
			flags.StringVar(&f.Host, "host", "", "a known `HOST`, or the name for the one at --url")
			flags.StringVar(&f.URL, "url", "", "the `URL` of your own server, which usually ends in /v1")
			flags.StringVar(&f.API, "api", "", "the `API` that it speaks: openai (the default) or anthropic")
			flags.StringVar(&f.KeyEnv, "key-env", "", "the environment `VARIABLE` that holds its key")
			flags.StringVar(&f.Model, "model", "", "the `MODEL`; as HOST:MODEL without --host or --url")
			flags.BoolVar(&f.list, "list", false, "print the host's models, and change nothing")
			flags.BoolVar(&f.core, "core", false, "install the core profile, and grant what it asks")
			flags.BoolVar(&f.noCore, "no-core", false, "do not offer the core profile")
			return inWorkspace(func(w workspace, ctx context.Context, _ []string) error { return w.initialize(ctx, f) })
		},
	}
}

func (w workspace) initialize(ctx context.Context, f initFlags) error {
	switch {
	case f.core && f.noCore:
		return usagef("--core and --no-core contradict each other")
	case f.list && (f.Host+f.URL == "" || f.Model != "" || f.core):
		return usagef("--list needs --host or --url, and goes with neither --model nor --core")
	case f.list:
		return w.listModels(ctx, f.Request)
	}
	choice, err := w.choose(ctx, f.Request)
	if err != nil {
		return err
	}
	if err := w.editConfig(choice.Patch(w.config)); err != nil {
		return err
	}
	fmt.Fprintf(w.stdout, "Wrote model: %s to %s.\n", shown(choice.Name()), plain.Visible(w.dirs.ConfigFile()))
	if key := choice.Host.KeyEnv; key != "" && strings.TrimSpace(w.env.Get(key)) == "" {
		w.warn(fmt.Sprintf("%s is not set; run export %[1]s=YOUR_KEY", key))
	}
	if other := w.explicitModel(&sessionFlags{}); other != "" && other != choice.Name() {
		w.warn(fmt.Sprintf("%s is %s, which wins over config.yml", modelVariable, other))
	}
	return w.offerCore(ctx, f)
}

// choose asks for whatever the flags leave open.
func (w workspace) choose(ctx context.Context, request setup.Request) (setup.Choice, error) {
	var choice setup.Choice
	if request != (setup.Request{}) {
		var err error
		if choice, err = request.Resolve(w.config, w.env); err != nil {
			return choice, usageError{err}
		} else if choice.Model != "" {
			return choice, nil
		}
	}
	tty := terminal.Open(w.stdin, w.stderr)
	if tty == nil {
		return choice, hint.With(usagef("there is no terminal to ask on"), "pass --model HOST:MODEL, or --url and --model; see chi init --help")
	}
	defer tty.Close()
	return setup.Interview{Terminal: tty, Out: w.stderr, Config: w.config, Env: w.env}.Complete(ctx, choice)
}

func (w workspace) listModels(ctx context.Context, request setup.Request) error {
	choice, err := request.Resolve(w.config, w.env)
	if err != nil {
		return usageError{err}
	}
	models, err := choice.Models(ctx, w.config, w.env, "--url")
	for _, name := range models {
		_, failed := fmt.Fprintln(w.stdout, name)
		err = cmp.Or(err, failed)
	}
	return err
}

func (w workspace) offerCore(ctx context.Context, f initFlags) error {
	if _, err := w.registry().Status(coreProfile); err == nil || f.noCore {
		return nil
	}
	const offer = "The core profile asks before risky calls, caps a session's cost, and breaks the model's loops.\nInstall it?"
	if !f.core && (f.Model != "" || !w.confirm(ctx, offer)) {
		return ctx.Err()
	}
	return w.install(ctx, coreProfile, installFlags{yes: f.core})
}

// offerInit offers chi init to a user at a terminal who has named no model.
func (p process) offerInit(ctx context.Context) error {
	quiet := p
	quiet.stderr = io.Discard // the session that follows shows the config's faults
	w, err := quiet.open()
	if err != nil || w.modelName(&sessionFlags{}) != "" || !terminal.Is(p.stdin) || !terminal.Is(p.stdout) {
		return nil
	}
	w.process = p
	if !w.confirm(ctx, "No model is set up yet. Run chi init now?") {
		return cmp.Or(ctx.Err(), w.errNoModel())
	}
	return w.initialize(ctx, initFlags{})
}

// confirm asks on the terminal. Having none is a no.
func (p process) confirm(ctx context.Context, question string) bool {
	tty := terminal.Open(p.stdin, p.stderr)
	if tty == nil {
		return false
	}
	defer tty.Close()
	return tty.Confirm(ctx, question)
}

func (w workspace) editConfig(patch any) error {
	unlock, err := w.dirs.LockConfig()
	if err != nil {
		return err
	}
	defer unlock()
	return config.Edit(w.dirs.ConfigFile(), patch)
}
