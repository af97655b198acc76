package host

import (
	"github.com/dop251/goja"

	"chi/engine/script/wire"
)

// reportedError is chi.error.
func (l *loop) reportedError(call goja.FunctionCall) goja.Value {
	l.need(goja.IsString(call.Argument(0)), "chi.error: want the message as text")
	reported := l.newError(wire.ReportedError, call.Argument(0).String())
	if remedy := property(call.Argument(1), "hint"); !isNullish(remedy) {
		l.need(goja.IsString(remedy), "chi.error: want hint as text")
		return l.hinted(reported, "%s", remedy.String())
	}
	return reported
}
