package source

import (
	"context"
	"errors"

	"chi/engine/hint"
)

// A Screen takes the secrets out of a text of the named source, before it is stored. See package screen.
type Screen func(ctx context.Context, name, text string) (string, error)

// outcome screens all that a fetch or a push gave. Where that fails, so has the fetch.
func (screen Screen) outcome(ctx context.Context, name string, out Output, failure error) (Output, error) {
	if screen == nil {
		return out, failure
	}
	var fault hint.Fault
	if failure != nil {
		fault = hint.FaultOf(failure)
	}
	for _, text := range []*string{&out.Text, &out.Summary, &out.Hint, &fault.Message, &fault.Hint} {
		screened, err := screen(ctx, name, *text)
		if err != nil {
			return Output{}, err
		}
		*text = screened
	}
	switch {
	case failure == nil:
		return out.cleaned()
	case fault.Hint == "":
		return out, errors.New(fault.Message)
	}
	return out, hint.With(errors.New(fault.Message), "%s", fault.Hint)
}
