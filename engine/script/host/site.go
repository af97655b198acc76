package host

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"chi/engine/script/imports"
	"chi/engine/script/wire"
)

// Code that is not the author's has a name in angle brackets, as goja's <eval> does.
const (
	compiledName = "<bundle>"
	runtimeName  = "<chi>"
)

// maxPackageFrames is how many frames of vendored packages a stack may start with.
const maxPackageFrames = 3

// A frame is a call in the bundle's source.
type frame struct{ function, site string }

// A trace says where something happened, as a wire.Failure does.
type trace struct {
	Site  string   `json:"site"`
	Stack []string `json:"stack,omitempty"`
}

// traceOf takes frames innermost first. The site is the author's own if any frame is, and else a package's.
func traceOf(frames []frame) trace {
	frames = slices.Compact(slices.DeleteFunc(frames, func(f frame) bool { return f.site == "" }))
	if len(frames) == 0 {
		return trace{}
	}
	own := slices.IndexFunc(frames, func(f frame) bool { return !strings.HasPrefix(f.site, imports.VendorFolder) })
	found := trace{Site: frames[max(own, 0)].site}
	if len(frames) == 1 {
		return found
	}
	// Of a package's frames only the innermost are kept, so that they leave room for the author's.
	for i, f := range frames {
		switch {
		case len(found.Stack) == wire.MaxFrames, i >= maxPackageFrames && strings.HasPrefix(f.site, imports.VendorFolder):
		case f.function == "" || f.function == "<anonymous>":
			found.Stack = append(found.Stack, f.site)
		default:
			found.Stack = append(found.Stack, f.function+" ("+f.site+")")
		}
	}
	return found
}

func traceOfStack(stack []goja.StackFrame) trace {
	frames := make([]frame, len(stack))
	for i, call := range stack {
		position := call.Position()
		frames[i] = frame{call.FuncName(), authorSite(position.Filename, position.Line)}
	}
	return traceOf(frames)
}

// siteOf returns file:line of the innermost frame in the author's source, or "".
func siteOf(stack []goja.StackFrame) string {
	for _, call := range stack { // the usual case, without the cost of placing every frame
		position := call.Position()
		if site := authorSite(position.Filename, position.Line); site != "" && !strings.HasPrefix(site, imports.VendorFolder) {
			return site
		}
	}
	return traceOfStack(stack).Site
}

// site is siteOf for the script that is running.
func (l *loop) site() string { return siteOf(l.vm.CaptureCallStack(16, nil)) }

// traceIn reads the text of an Error's stack.
func traceIn(stack string) trace {
	var frames []frame
	for _, match := range regexp.MustCompile(`(?m)^\tat (?:(.*) \()?(\S+):(\d+):\d+\(\d+\)\)?$`).FindAllStringSubmatch(stack, maxCallDepth) {
		frames = append(frames, frame{match[1], authorSite(match[2], match[3])})
	}
	return traceOf(frames)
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
		at := traceOfStack(overflow.Stack())
		return wire.Failure{Message: fmt.Sprintf("stack overflow: calls are nested more than %d deep", maxCallDepth), Site: at.Site, Stack: at.Stack}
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
