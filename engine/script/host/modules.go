package host

import (
	"embed"

	"github.com/dop251/goja"
)

// Each file is one function expression, which takes the natives and returns its exports.
//
//go:embed js/*.js
var moduleFiles embed.FS

// module evaluates js/name.js on first use; most bundles never pay for most of them.
func (l *loop) module(name string) *goja.Object {
	if exports := l.modules[name]; exports != nil {
		return exports
	}
	source, err := moduleFiles.ReadFile("js/" + name + ".js")
	l.throwIf(err)
	value, err := l.vm.RunScript(runtimeName, string(source))
	l.throwIf(err)
	l.modules[name] = l.apply(value, goja.Undefined(), l.native).ToObject(l.vm)
	return l.modules[name]
}
