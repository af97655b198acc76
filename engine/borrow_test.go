package engine_test

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"chi/builtins"
	"chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/bundle/bundletest"
	"chi/engine/config"
	"chi/engine/event"
)

func TestLoadOnlyFiresNoEventAndBlamesTheLaterBundle(t *testing.T) {
	t.Parallel()
	const body = `chi.ctx.notify("loaded");
		chi.command({name: "same", run() {}});
		for (const name of ["session_start", "session_end"]) chi.on(name, (_, ctx) => ctx.notify(name));`
	registry := sessiontest.NewHome(t, sessiontest.Setup{
		Bundles: []sessiontest.Files{sessiontest.Plugin("a", "", body), sessiontest.Plugin("b", "", body)},
	}).Registry
	var notices []string
	options := engine.Options{
		Dirs: registry.Dirs, Project: registry.Project, Bind: builtins.Bind, Log: slog.New(slog.DiscardHandler), Now: time.Now,
		Observe: func(e event.Event) {
			if notice, ok := e.(event.Notice); ok {
				notices = append(notices, notice.Text)
			}
		},
	}
	var err error
	options.Config, err = config.Load(registry.Dirs.ConfigFile())
	bundletest.Must(t, err)
	options.Executable, err = os.Executable()
	bundletest.Must(t, err)
	options.Bundles, err = registry.Active()
	bundletest.Must(t, err)
	slices.Reverse(options.Bundles)

	faults, err := engine.LoadOnly(t.Context(), options)
	if err != nil || len(faults) != 1 || !strings.HasPrefix(faults[0].Error(), "bundle a: plugin.js:2: command same: bundle b has") {
		t.Errorf("got %v, %v", faults, err)
	}
	if !slices.Equal(notices, []string{"loaded", "loaded"}) {
		t.Errorf("notices: %q", notices)
	}
}
