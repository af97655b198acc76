// Package hint gives an error a remedy and a kind. The message says what failed,
// the hint says what to do about it, and the kind lets a program tell without reading either.
package hint

import (
	"errors"
	"fmt"
)

// A Kind is a class of failure that some caller acts on. Each is declared by the package that raises it.
type Kind string

// An error of any type may say its own remedy or kind.
type (
	remedied interface {
		error
		Remedy() string
	}
	classified interface {
		error
		FaultKind() Kind
	}
)

type hinted struct {
	error
	remedy string
}

func (h hinted) Unwrap() error  { return h.error }
func (h hinted) Remedy() string { return h.remedy }

type kinded struct {
	error
	kind Kind
}

func (k kinded) Unwrap() error   { return k.error }
func (k kinded) FaultKind() Kind { return k.kind }

// With returns err with a remedy that survives further wrapping.
func With(err error, format string, args ...any) error {
	return hinted{err, fmt.Sprintf(format, args...)}
}

// WithKind returns err with a kind that survives further wrapping.
func WithKind(err error, kind Kind) error { return kinded{err, kind} }

// Of returns the outermost remedy in err's chain, or "".
func Of(err error) string {
	if found, ok := errors.AsType[remedied](err); ok {
		return found.Remedy()
	}
	return ""
}

// KindOf returns the outermost kind in err's chain, or "".
func KindOf(err error) Kind {
	if found, ok := errors.AsType[classified](err); ok {
		return found.FaultKind()
	}
	return ""
}

// Text renders err for a reader: its message, then its remedy on a line of its own.
func Text(err error) string { return FaultOf(err).Text() }
