package tool

import (
	"context"

	"chi/engine/model"
)

type sightingsKey struct{}

// WithSightings is for a call that a bundle makes. of returns what that bundle has seen of a file.
func WithSightings(ctx context.Context, of func(path string) []model.Seen) context.Context {
	return context.WithValue(ctx, sightingsKey{}, of)
}

// Sightings returns what the caller has seen of the file at path, outside the conversation.
func Sightings(ctx context.Context, path string) []model.Seen {
	if of, ok := ctx.Value(sightingsKey{}).(func(string) []model.Seen); ok {
		return of(path)
	}
	return nil
}
