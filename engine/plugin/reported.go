package plugin

import (
	"chi/engine/script"
)

// toolError gives the model a reported error as it is.
func toolError(err error) error {
	if reported, ok := script.Reported(err); ok {
		return reported
	}
	return err
}

// commandError drops a reported error's place in the source. The bundle's name
// stays, so that the user does not take its words for chi's.
func commandError(bundle string, err error) error {
	if reported, ok := script.Reported(err); ok {
		return &Error{bundle, reported}
	}
	return err
}
