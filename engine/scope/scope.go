// Package scope holds the contexts that a session's work runs under, and says what ends each.
package scope

import (
	"context"
	"time"
)

// shutdownGrace is long enough for a healthy handler to run.
const shutdownGrace = 100 * time.Millisecond

// Within returns a context that ends with ctx or with life, whichever is first.
func Within(ctx, life context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(life, cancel)
	if life.Err() != nil {
		cancel()
	}
	return ctx, func() { detach(); cancel() }
}

// WithShutdownGrace returns a context that ends a moment after ctx, for handlers that hear of an ending.
func WithShutdownGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	return graced, func() { stop(); cancel() }
}
