package host

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"chi/engine/script/wire"
)

// Code that is not the author's has a name in angle brackets, as goja's <eval> does.
const (
	compiledName = "<bundle>"
	runtimeName  = "<chi>"
)

// siteOf returns file:line of the innermost frame in the author's source, or "".
func siteOf(stack []goja.StackFrame) string {
	for _, frame := range stack {
		position := frame.Position()
		if site := authorSite(position.Filename, position.Line); site != "" {
			return site
		}
	}
	return ""
}

// site is siteOf for the script that is running.
func (l *loop) site() string { return siteOf(l.vm.CaptureCallStack(16, nil)) }

// siteIn is siteOf for the text of an Error's stack.
func siteIn(stack string) string {
	frames := regexp.MustCompile(`(?m)^\tat (?:.* \()?(\S+):(\d+):\d+\(\d+\)\)?$`)
	for _, frame := range frames.FindAllStringSubmatch(stack, 64) {
		if site := authorSite(frame[1], frame[2]); site != "" {
			return site
		}
	}
	return ""
}

func authorSite(file string, line any) string {
	// goja treats the names in a source map as URLs.
	if unescaped, err := url.PathUnescape(file); err == nil {
		file = unescaped
	}
	if file == "" || strings.HasPrefix(file, "<") {
		return ""
	}
	return fmt.Sprintf("%s:%v", file, line)
}

// describe explains an error that ended a task from outside the script's reach.
func (l *loop) describe(err error) wire.Failure {
	if interrupted, ok := errors.AsType[*goja.InterruptedError](err); ok {
		return wire.Failure{Site: siteOf(interrupted.Stack())}
	}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return wire.Failure{
			Message: fmt.Sprintf("stack overflow: calls are nested more than %d deep", maxCallDepth),
			Site:    siteOf(overflow.Stack()),
		}
	}
	failure := wire.Failure{Message: "threw a value that cannot be shown"}
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		failure.Site = siteOf(thrown.Stack())
	}
	// Wording an exception runs the script's toString, whose throw outside a call would be a Go panic.
	word, _ := goja.AssertFunction(l.vm.ToValue(func(goja.FunctionCall) goja.Value {
		failure.Message = err.Error()
		return goja.Undefined()
	}))
	_, _ = word(goja.Undefined())
	return failure
}
