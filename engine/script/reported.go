package script

import (
	"errors"

	"chi/engine/script/wire"
)

// Reported returns, without its place in the source, an error that a script made with chi.error,
// to say that its work failed rather than that its code did.
func Reported(err error) (*Error, bool) {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Name != wire.ReportedError || failure.Fatal {
		return nil, false
	}
	return &Error{Message: failure.Message, Hint: failure.Hint}, true
}

// messageLimit gives a reported error more room, since it may be a tool's whole result.
func messageLimit(name string) int {
	if name == wire.ReportedError {
		return 60 << 10
	}
	return 4 << 10
}
