package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"chi/engine/hint"
	"chi/engine/model"
)

const (
	maxAttempts    = 5
	defaultBackoff = 500 * time.Millisecond
	maxWait        = time.Minute
)

// retry calls attempt until it succeeds, fails for good or has used up its
// tries, and announces each wait through progress. The error is ctx's own if
// that ended; any other is fit to show.
func (c *Client) retry(ctx context.Context, progress func(model.Progress), attempt func(last bool) error) error {
	for number := 1; ; number++ {
		err := attempt(number == maxAttempts)
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		mayPass, problem := c.explain(err)
		c.log.Warn("model request failed", "attempt", number, "error", problem.Error())
		wait := c.waitAfter(number, err)
		switch {
		case !mayPass:
			return fmt.Errorf("%s: %w", c.target.Name(), problem)
		case wait > maxWait:
			return hint.With(fmt.Errorf("%s: %w; the server asks to wait %s", c.target.Name(), problem, spell(wait)),
				"try again then, or use another model")
		case number == maxAttempts:
			return fmt.Errorf("%s: %w (tried %d times)", c.target.Name(), problem, number)
		}
		progress(model.Progress{Retry: &model.Retry{Attempt: number, Wait: wait, Reason: problem.Error()}})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// waitAfter is what the server asked for, or else doubles with each attempt.
// Jitter keeps sessions that failed together from returning together.
func (c *Client) waitAfter(attempt int, err error) time.Duration {
	if failure, ok := errors.AsType[*Failure](err); ok && failure.retryAfter != nil {
		return *failure.retryAfter
	}
	wait := cmp.Or(c.target.Backoff, defaultBackoff) << (attempt - 1)
	return (wait + rand.N(wait/4+1)).Round(time.Millisecond)
}

func spell(wait time.Duration) string {
	const day = 24 * time.Hour
	if wait >= 2*day {
		return fmt.Sprintf("%d days", wait.Round(day)/day)
	}
	return wait.Round(time.Second).String()
}
