package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"chi/cmd/chi/internal/trace"
	"chi/engine"
	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
)

// A trial runs under the shipped cost-cap, so that a bundle under trial cannot run up a bill.
const (
	costCap         = "cost-cap"
	trialCapDollars = 1
)

var errTrialTimedOut = errors.New("timed out")

// A trial is one run of chi bundle try.
type trial struct {
	workspace // the user's, until run gives it temporary folders
	flags     tryFlags
	dir       string // the bundle's
	trace     *trace.Trace
}

func (t *trial) run(ctx context.Context) (err error) {
	user, err := t.open()
	if err != nil {
		return err
	}
	t.workspace = user
	root, err := t.makeTemporary("chi-try-")
	if err != nil {
		return err
	}
	defer func() {
		if t.flags.keep && t.trace.Began() {
			t.trace.Kept(root, t.dirs.LogFile())
		} else {
			err = cmp.Or(err, removeTree(root))
		}
	}()
	work := filepath.Join(root, "work")
	t.dirs, t.project, t.config.Guardrails = t.dirs.Under(root), config.Project{Cwd: work}, config.Guardrails{}
	modelName, err := t.installBundles(ctx)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(t.flags.timeout*float64(time.Second)), errTrialTimedOut)
	defer cancel()
	if err = copyTree(ctx, work, t.workFiles(), root, t.warn); err == nil {
		t.project = config.FindProjectWithin(work, work)
		err = t.runTurn(ctx, modelName)
	}
	if err != nil && errors.Is(context.Cause(ctx), errTrialTimedOut) {
		t.trace.TimedOut(t.flags.timeout)
		return exitStatus(exitFailure)
	}
	return err
}

// workFiles returns the folder that the working folder starts as a copy of, or "".
func (t *trial) workFiles() string {
	sample := filepath.Join(t.dir, "sample")
	if info, err := os.Lstat(sample); t.flags.files == "" && err == nil && info.IsDir() {
		return sample
	}
	return t.flags.files
}

// installBundles installs the bundle and the cost cap, and returns the model to try them with.
func (t *trial) installBundles(ctx context.Context) (modelName string, err error) {
	registry := t.registry()
	src, err := registry.OpenFolder(t.dir)
	if err != nil {
		return "", err
	}
	if err := t.applySettings(src.Manifest.Name); err != nil {
		return "", err
	}
	if modelName, err = t.chooseModel(); err != nil {
		return "", err
	}
	options := bundle.InstallOptions{Scope: bundle.System, IgnoreHashes: true}
	report, err := registry.Install(src, options)
	if err != nil {
		return "", err
	}
	for _, warning := range report.Warnings {
		t.warn(warning)
	}
	if asks := t.resolve(report.Name, report.Asks).BeyondProject(); len(asks) > 0 {
		describeAsks(t.stderr, report, asks)
		describeReach(t.stderr, report)
		if err := t.consent(ctx, asks, t.flags.yes); err != nil {
			return "", fmt.Errorf("%s was not tried: %w", report.Name, err)
		}
	}
	t.trace.Bundle(report.Name, report.Version)
	if report.Name != costCap {
		if src, err = registry.Open(ctx, costCap, t.cwd); err == nil {
			_, err = registry.Install(src, options)
		}
	}
	return modelName, err
}

// applySettings makes --set part of the trial's config, so that it reaches permissions too.
func (t *trial) applySettings(tried string) error {
	all := map[string]config.Settings{}
	maps.Copy(all, t.config.Bundles)
	t.config.Bundles = all
	setting{costCap, "cap", trialCapDollars}.apply(all)
	for _, text := range t.flags.set {
		s, err := parseSetting(text)
		if err != nil {
			return err
		}
		switch s.bundle = cmp.Or(s.bundle, tried); {
		case s.bundle == costCap && (s.key == "cap" && !isCap(s.value) || s.key != "cap" && tried != costCap):
			return usagef("--set %q: want cost-cap.cap=N, in dollars above 0, or cost-cap.cap=off", text)
		case s.bundle != costCap && s.bundle != tried:
			return usagef("--set %q: a trial has settings only for %s and %s", text, tried, costCap)
		}
		s.apply(all)
	}
	return nil
}

func isCap(value any) bool {
	whole, _ := value.(int)
	fraction, _ := value.(float64)
	return whole > 0 || fraction > 0 || value == "off"
}

func (t *trial) chooseModel() (string, error) {
	if name := t.modelName(t.flags.sessionFlags); name != "" {
		return name, nil
	}
	script := filepath.Join(t.dir, "try.yml")
	if _, err := os.Stat(script); err != nil {
		return "", hint.With(errors.New("no model is named, and the bundle has no try.yml to play"),
			"pass --model HOST:MODEL, such as ollama:qwen3; or set CHI_MODEL; or put model: in %s", t.dirs.User.ConfigFile())
	}
	if relative, err := filepath.Rel(t.cwd, script); err == nil && filepath.IsLocal(relative) {
		script = relative
	}
	t.trace.PlaysOwnScript()
	return config.ScriptHost + ":" + script, nil
}

// nameOwnRuleFiles makes a complaint about a rule point at the author's file, not at the temporary copy.
func (t *trial) nameOwnRuleFiles(active []bundle.Entry) {
	for _, entry := range active {
		for i, file := range entry.Rules {
			if fspath.Within(t.dirs.Bundles(), file.Name) && entry.Bundle != nil {
				entry.Rules[i].Name = t.dir + strings.TrimPrefix(file.Name, entry.Bundle.Dir)
			}
		}
	}
}

func (t *trial) runTurn(ctx context.Context, modelName string) error {
	log, logFile := t.openLog()
	defer logFile.Close()
	options, err := t.sessionOptions(t.flags.sessionFlags, modelName, log)
	if err != nil {
		return err
	}
	t.nameOwnRuleFiles(options.Bundles)
	options.Observe = t.trace.Observe
	return t.attend(ctx, options, func(session *engine.Session) error {
		if faults := session.Start(ctx); len(faults) > 0 {
			return faults[0]
		}
		status := session.Run(ctx, t.flags.prompt)
		session.Attached().AwaitFirst(ctx) // for what was attached after the first request
		t.trace.Attached(session.Attached().List(), t.now())
		return statusError(status)
	})
}
