package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/builtins"
	"chi/bundles"
	"chi/engine"
	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/debuglog"
	"chi/engine/grant"
	"chi/engine/memory"
	"chi/engine/model"
	"chi/engine/model/connect"
	"chi/engine/proc"
)

// A workspace is the folders, project and settings that a command works with.
type workspace struct {
	process
	dirs    config.Dirs
	project config.Project
	config  config.Config
}

// open reads the user's config, and shows its warnings.
func (p process) open() (workspace, error) {
	dirs, err := config.FindDirs(p.env)
	if err != nil {
		return workspace{}, err
	}
	settings, err := config.Load(dirs.ConfigFile())
	if err != nil {
		return workspace{}, err
	}
	for _, warning := range settings.Warnings {
		p.warn(warning.Error())
	}
	return workspace{p, dirs, config.FindProject(p.cwd), settings}, nil
}

func (w workspace) registry() bundle.Registry {
	return bundle.Registry{
		Dirs: w.dirs, Project: w.project, Shipped: bundles.Shipped(),
		MaxSourceBytes: int64(w.config.Limits.SourceMB) << 20, Now: w.now, Env: w.env,
	}
}

// resolve gives a bundle's permissions their meaning here, to show them to the user.
func (w workspace) resolve(name string, permissions grant.Permissions) *grant.Grant {
	return permissions.Resolve(grant.Place{Project: w.project, Dirs: w.dirs, Settings: w.config.Bundles[name]})
}

func (w workspace) rules(active []bundle.Entry) *engine.Rules {
	return engine.NewRules(w.dirs, w.project, w.config, w.env, active)
}

// openLog keeps out of the log every value that the safe policy keeps from commands.
func (w workspace) openLog() (*slog.Logger, *debuglog.File) {
	strict := w.config
	strict.Env = config.EnvPolicy{Policy: "safe"}
	passed := config.Environ(proc.Environment(w.env, strict))
	var secrets []string
	for _, entry := range w.env {
		name, value, _ := strings.Cut(entry, "=")
		if _, harmless := passed.Lookup(name); !harmless {
			secrets = append(secrets, value)
		}
	}
	return debuglog.Open(w.dirs.LogFile(), w.config.LogLevel, secrets)
}

const modelVariable = "CHI_MODEL"

// explicitModel returns the model that this very run was given, or "".
func (w workspace) explicitModel(flags *sessionFlags) string {
	return cmp.Or(flags.model, strings.TrimSpace(w.env.Get(modelVariable)))
}

// modelName returns the model that the user named, in whichever way, or "".
func (w workspace) modelName(flags *sessionFlags) string {
	return cmp.Or(w.explicitModel(flags), w.config.Model)
}

// engineOptions are what the engine needs to run a bundle, even outside a conversation.
func (w workspace) engineOptions(log *slog.Logger) engine.Options {
	return engine.Options{
		Dirs: w.dirs, Project: w.project, Config: w.config, Env: w.env,
		Registry: w.registry(), Executable: w.executable, Bind: builtins.Bind, Log: log, Now: w.now,
	}
}

// sessionOptions gathers what every conversation needs. The front end adds Observe and Attended.
func (w workspace) sessionOptions(flags *sessionFlags, modelName string, log *slog.Logger) (engine.Options, error) {
	options := w.engineOptions(log)
	options.Thinking, options.Toolkit, options.Allow = cmp.Or(flags.thinking, w.config.Thinking), flags.toolkit, slices.Clone(flags.allow)
	err := flags.checkToolkit(w.config)
	if err != nil {
		return options, err
	}
	if options.Bundles, err = w.registry().Active(); err != nil {
		return options, err
	}
	if err := w.checkAllowed(flags.allow, options.Bundles); err != nil {
		return options, err
	}
	if options.Memories, err = w.openMemories(flags, options.Bundles); err != nil {
		return options, err
	}
	options.Model, err = w.openModel(modelName, log)
	if err != nil && engine.IsCommand(flags.prompt) && flags.model == "" {
		options.Model, err = model.Absent(err), nil // most commands need none
		options.Model.Name = modelName
	}
	return options, err
}

func (w workspace) openModel(name string, log *slog.Logger) (model.Model, error) {
	if name == "" {
		return model.Model{}, w.errNoModel()
	}
	return connect.Open(name, connect.Options{Config: w.config, Env: w.env, Cwd: w.cwd, Home: w.dirs.Home, Log: log.With(debuglog.TagKey, "http")})
}

// modelIfAny is for work that may never ask the model.
func (w workspace) modelIfAny(log *slog.Logger) model.Model {
	opened, err := w.openModel(w.modelName(&sessionFlags{}), log)
	if err != nil {
		return model.Absent(err)
	}
	return opened
}

func (w workspace) openMemories(flags *sessionFlags, active []bundle.Entry) (*memory.Library, error) {
	library, err := memory.Open(memory.Options{
		Dirs: w.dirs, Project: w.project, Bundles: active, Types: bundles.Types(), Preload: flags.memory, Mute: flags.mute, Now: w.now,
	})
	if errors.Is(err, memory.ErrUnknown) {
		return nil, usageError{err}
	} else if err != nil {
		return nil, err
	}
	for _, warning := range library.Warnings() {
		w.warn(warning)
	}
	return library, nil
}

// inWorkspace makes an action of a workspace's method.
func inWorkspace(do func(workspace, context.Context, []string) error) action {
	return func(ctx context.Context, p process, operands []string) error {
		w, err := p.open()
		if err != nil {
			return err
		}
		return do(w, ctx, operands)
	}
}

// withoutFlags sets up a command that has no flag of its own.
func withoutFlags(do func(workspace, context.Context, []string) error) func(*pflag.FlagSet) action {
	return func(*pflag.FlagSet) action { return inWorkspace(do) }
}

// withJSON sets up a command whose only flag is --json.
func withJSON(do func(w workspace, ctx context.Context, operands []string, asJSON bool) error) func(*pflag.FlagSet) action {
	return func(flags *pflag.FlagSet) action {
		asJSON := flags.Bool("json", false, "print JSON")
		return inWorkspace(func(w workspace, ctx context.Context, operands []string) error { return do(w, ctx, operands, *asJSON) })
	}
}
