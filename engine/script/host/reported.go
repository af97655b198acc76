package host

import (
	"github.com/dop251/goja"

	"chi/engine/script/wire"
)

// reportedError is chi.error.
func (l *loop) reportedError(call goja.FunctionCall) goja.Value {
	l.need(goja.IsString(call.Argument(0)), "chi.error: want the message as text")
	return l.newError(wire.ReportedError, call.Argument(0).String())
}
