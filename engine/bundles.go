package engine

import (
	"context"
	"errors"
	"maps"

	"chi/engine/bundle"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/grant"
	"chi/engine/hint"
	"chi/engine/plugin"
	"chi/engine/script"
)

func (s *Session) newPlugins() *plugin.Set {
	options := plugin.Options{
		Launcher: script.Launcher{Executable: s.options.Executable, Zone: s.options.Env.Get("TZ"), Limits: s.Limits()},
		Grant:    s.resolveGrant,
		Bind:     func(b *bundle.Bundle, g *grant.Grant) script.API { return s.options.Bind(s, b, g) },
		Report:   s.report,
		Log:      s.Log("plugins"),
	}
	for _, builtin := range s.builtin {
		options.Tools = append(options.Tools, builtin.Name)
	}
	return plugin.NewSet(options)
}

// resolveGrant fills in {settings.KEY} from config.yml alone, so that no flag widens a grant.
func (s *Session) resolveGrant(b *bundle.Bundle) *grant.Grant {
	return b.Granted.Resolve(grant.Place{
		Project: s.Project(), Dirs: s.Dirs(), BundleDir: b.Dir,
		Settings: s.options.Config.Bundles[b.Name], CodeDirs: devDirs(s.options.Bundles),
	})
}

// loadBundles checks the rules while the scripts load.
func (s *Session) loadBundles(ctx context.Context) []error {
	loaded := make(chan []error, 1)
	go func() {
		if s.options.NoScripts {
			loaded <- nil
		} else {
			loaded <- s.plugins.Load(ctx, s.options.Bundles)
		}
	}()
	errs, warnings := s.rules.Problems()
	faults := <-loaded

	for _, entry := range s.options.Bundles {
		if entry.Notice != "" {
			s.emit(Notice(entry.Name, event.Warn, entry.Notice))
		}
	}
	for _, err := range faults {
		if fault, ok := errors.AsType[*plugin.Error](err); ok {
			s.report(fault)
		}
	}
	for _, warning := range warnings {
		s.warn(warning.Error())
	}
	for _, err := range errs {
		s.emit(Notice("", event.Error, "every tool call is denied until this is mended: "+hint.Text(err)))
	}
	return append(faults, errs...)
}

// Settings returns a bundle's settings for this session.
func (s *Session) Settings(bundle string) config.Settings {
	settings := config.Settings{}
	maps.Copy(settings, s.options.Config.Bundles[bundle])
	maps.Copy(settings, s.options.Settings[bundle])
	return settings
}
