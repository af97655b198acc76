package builtins

import (
	"context"
	"log/slog"

	"golang.org/x/time/rate"

	"chi/engine/plain"
	"chi/engine/script"
)

// What one VM may write to the debug log: a burst, then a trickle.
const (
	logBurst      = 500
	logsPerSecond = 20
	maxLogFields  = 4 << 10
)

func (b *binding) logMethods() methods {
	log, budget, warned := b.session.Log.With("bundle", b.bundle.Name), rate.NewLimiter(logsPerSecond, logBurst), false
	at := func(level slog.Level) script.Method {
		return silent(func(request *script.Request) error {
			var name, fields shown
			if !log.Enabled(context.Background(), level) {
				return nil
			}
			if !budget.Allow() {
				if !warned {
					log.Warn("the bundle logs too much; the excess is dropped")
				}
				warned = true
				return nil
			}
			if err := request.Decode("event", &name, "fields?", &fields); err != nil {
				return err
			}
			log.Log(context.Background(), level, name.line(), "fields", plain.Clip(string(fields), maxLogFields))
			return nil
		})
	}
	return methods{"log.debug": at(slog.LevelDebug), "log.info": at(slog.LevelInfo), "log.warn": at(slog.LevelWarn), "log.error": at(slog.LevelError)}
}
