package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"chi/engine/grant"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/script/wire"
)

// An Error is a fault in a script: in its source, thrown by it, or past a limit.
type Error struct {
	// Site is file:line in the author's source, if known.
	Site string
	// Stack holds the calls that led there, innermost first, if there were several.
	Stack []string
	// Name is the JavaScript error's name, if there was one.
	Name          string
	Message, Hint string
	Kind          hint.Kind
	// Permission is the manifest key that would allow a refused call.
	Permission string
	// Fatal is true if the VM ended with it.
	Fatal bool
}

func (e *Error) Error() string {
	text := e.Message
	if e.Name != "" && e.Name != "Error" {
		text = e.Name + ": " + text
	}
	if e.Site != "" {
		text = e.Site + ": " + text
	}
	return strings.Join(append([]string{text}, e.Stack...), "\n    at ")
}

// Remedy lets hint.Of find the hint.
func (e *Error) Remedy() string { return e.Hint }

// FaultKind lets hint.KindOf find the kind.
func (e *Error) FaultKind() hint.Kind { return e.Kind }

// errorAt returns one of chi's own errors as that of the script at site.
func errorAt(site string, err error) *Error {
	failure := FailureOf(err)
	return &Error{Site: site, Name: failure.Name, Message: failure.Message, Hint: failure.Hint, Permission: failure.Permission}
}

// ErrClosed is the error of a call to a VM that chi itself has closed.
var ErrClosed = errors.New("the bundle was unloaded")

// decodeError reads a wire.Failure, which comes from untrusted hands.
func decodeError(body []byte) *Error {
	var failure wire.Failure
	if json.Unmarshal(body, &failure) != nil {
		return &Error{Message: "failed with an error that cannot be read"}
	}
	decoded := &Error{
		Site:       plain.Line(failure.Site, 255),
		Name:       plain.Line(failure.Name, 64),
		Message:    plain.Clip(plain.Clean(strings.Replace(failure.Message, "__require_is_absent", "require", 1)), messageLimit(failure.Name)),
		Hint:       cmp.Or(plain.Clip(plain.Clean(failure.Hint), 2<<10), missingGlobalHint(failure.Message)),
		Permission: plain.Line(failure.Permission, 64),
	}
	for _, frame := range failure.Stack[:min(len(failure.Stack), wire.MaxFrames)] {
		decoded.Stack = append(decoded.Stack, plain.Line(frame, 255))
	}
	if failure.Kind == wire.UnknownEvent || failure.Kind == wire.OutOfMemory { // no script may claim another of chi's
		decoded.Kind = failure.Kind
	}
	return decoded
}

// missingGlobalHint reads goja's message, which is all that a ReferenceError has.
func missingGlobalHint(message string) string {
	switch {
	case strings.HasPrefix(message, "fetch is not defined"):
		return "use ctx.fetch, with the net permission"
	case strings.HasPrefix(message, "process is not defined"):
		return "use ctx.cwd, ctx.env.get or ctx.process"
	case strings.HasPrefix(message, "Buffer is not defined"):
		return "use Uint8Array, TextEncoder, TextDecoder, atob and btoa"
	case strings.HasPrefix(message, "__require_is_absent is not defined"):
		return "there is no require; import the bundle's own files and vendored packages, and reach the rest through ctx.fs, ctx.process and ctx.fetch"
	}
	return ""
}

// A NamedError reaches the script as an Error with that name.
type NamedError struct {
	Name string
	Err  error
}

func (e *NamedError) Error() string { return e.Err.Error() }

func (e *NamedError) Unwrap() error { return e.Err }

func encodeError(err error) []byte {
	body, _ := json.Marshal(FailureOf(err)) // only strings
	return body
}

// FailureOf returns err as a script gets it.
func FailureOf(err error) wire.Failure {
	failure := wire.Failure{Name: "Error", Message: err.Error(), Hint: hint.Of(err)}
	if refusal, ok := errors.AsType[*grant.Error](err); ok {
		failure.Name, failure.Permission = "PermissionError", refusal.Key
	}
	if named, ok := errors.AsType[*NamedError](err); ok {
		failure.Name = named.Name
	} else if errors.Is(err, context.Canceled) {
		failure.Name = "AbortError"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		failure.Code = unix.ErrnoName(errno)
	}
	return failure
}
