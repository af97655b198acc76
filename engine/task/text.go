package task

import (
	"fmt"
	"time"

	"chi/engine/plain"
)

// Line describes a task to the user, as in "✓ build (completed, 1.2s) · exit 0".
// It is safe for a terminal.
func Line(t Task) string {
	symbol := "•"
	if t.Status == Completed {
		symbol = "✓"
	} else if t.Finished() {
		symbol = "✗"
	}
	line := fmt.Sprintf("%s %s (%s)", symbol, t.Name, t.progress())
	switch {
	case t.FailureKind != "":
		line += " · " + string(t.FailureKind)
	case t.KillKind != "":
		line += " · kill " + string(t.KillKind)
	case t.Signal != "":
		line += " · " + t.Signal
	case t.ExitCode != nil:
		line += fmt.Sprint(" · exit ", *t.ExitCode)
	case t.Ready():
		line += " · ready"
	}
	return plain.Line(line, 4*maxName)
}

// progress gives the status and how long the task has run, with tenths for a short time.
func (t Task) progress() string {
	switch span := time.Duration(t.ElapsedMs) * time.Millisecond; {
	case t.Started.IsZero():
		return string(t.Status)
	case span < 10*time.Second:
		return fmt.Sprintf("%s, %.1fs", t.Status, span.Truncate(100*time.Millisecond).Seconds())
	default:
		return fmt.Sprintf("%s, %s", t.Status, wholeUnits(span))
	}
}

// Elapsed renders how long a task has run at now: "42s", "3m 4s" or "1h 2m". It
// is "—" until the task starts, and freezes at its end.
func Elapsed(started, ended, now time.Time) string {
	if started.IsZero() {
		return "—"
	}
	return wholeUnits(elapsed(started, ended, now))
}

func wholeUnits(span time.Duration) string {
	switch seconds := int64(span / time.Second); {
	case span < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case span < time.Hour:
		return fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %dm", seconds/3600, seconds/60%60)
	}
}
