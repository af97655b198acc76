package builtins

import (
	"context"
	"encoding/json"
	"log/slog"

	"golang.org/x/time/rate"

	"chi/engine/event"
	"chi/engine/plain"
	"chi/engine/script"
)

// What one VM may write to the debug log: a burst, then a trickle.
const (
	logBurst      = 500
	logsPerSecond = 20
	maxLogFields  = 4 << 10
)

// consoleEvent is the name under which console writes to the log.
const consoleEvent = "console"

func (b *binding) logMethods() methods {
	log, budget, warned := b.session.Log.With("bundle", b.bundle.Name), rate.NewLimiter(logsPerSecond, logBurst), false
	watched := b.bundle.Dev || b.world.ShowConsole
	show := func(level event.Level, text string) {
		if watched {
			b.session.User.Show(b.bundle.Name, event.Console{Bundle: b.bundle.Name, Level: level, Text: plain.Clean(plain.Clip(text, maxLogFields))})
		}
	}
	at := func(level slog.Level, shownAs event.Level) script.Method {
		return silent(func(request *script.Request) error {
			var name, fields shown
			if !watched && !log.Enabled(context.Background(), level) {
				return nil
			}
			if !budget.Allow() {
				if !warned {
					const excess = "the bundle logs too much; the excess is dropped"
					log.Warn(excess)
					show(event.Warn, excess)
				}
				warned = true
				return nil
			}
			if err := request.Decode("event", &name, "fields?", &fields); err != nil {
				return err
			}
			log.Log(context.Background(), level, name.line(), "fields", plain.Clip(string(fields), maxLogFields))
			var line struct{ Text string }
			if name == consoleEvent && json.Unmarshal([]byte(fields), &line) == nil {
				show(shownAs, line.Text)
			}
			return nil
		})
	}
	return methods{
		"log.debug": at(slog.LevelDebug, event.Info), "log.info": at(slog.LevelInfo, event.Info),
		"log.warn": at(slog.LevelWarn, event.Warn), "log.error": at(slog.LevelError, event.Error),
	}
}
