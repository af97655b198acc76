// Package hint attaches a remedy to an error. The message says what failed;
// the hint says what to do about it.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	remedy string
}

func (h hinted) Unwrap() error { return h.error }

// With returns err with a remedy that survives further wrapping.
func With(err error, format string, args ...any) error {
	return hinted{err, fmt.Sprintf(format, args...)}
}

// Of returns the outermost remedy in err's chain, or "".
func Of(err error) string {
	h, _ := errors.AsType[hinted](err)
	return h.remedy
}

// Text renders err for a reader: its message, then its remedy on a line of its own.
func Text(err error) string {
	if remedy := Of(err); remedy != "" {
		return err.Error() + "\nhint: " + remedy
	}
	return err.Error()
}
