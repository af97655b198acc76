package host

import "github.com/dop251/goja"

// defineGlobals adds what scripts have beyond the language.
func (l *loop) defineGlobals() {
	global := l.vm.GlobalObject()
	l.throwIf(global.Delete("GoError"))
	for name, function := range map[string]func(goja.FunctionCall) goja.Value{
		"setTimeout": l.setTimer(false), "setInterval": l.setTimer(true), "clearTimeout": l.clearTimer, "clearInterval": l.clearTimer,
	} {
		l.put(global, name, l.function(name, function))
	}
	for name, module := range map[string]string{
		"console": "console", "structuredClone": "clone", "URL": "url", "URLSearchParams": "url",
		"AbortController": "abort", "AbortSignal": "abort",
		"TextEncoder": "encoding", "TextDecoder": "encoding", "atob": "encoding", "btoa": "encoding",
		"crypto": "web", "performance": "web", "DOMException": "web",
	} {
		l.defineLazily(global, name, module)
	}
	l.defineLazily(global.Get("Error").(*goja.Object), "captureStackTrace", "web")
	l.mendLanguage()
}

// defineLazily defines a property that becomes module's export of that name when it is first read.
func (l *loop) defineLazily(holder *goja.Object, name, module string) {
	replace := func(value goja.Value) goja.Value {
		l.throwIf(holder.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
		return value
	}
	get := l.vm.ToValue(func(goja.FunctionCall) goja.Value { return replace(l.module(module).Get(name)) })
	set := l.vm.ToValue(func(c goja.FunctionCall) goja.Value { return replace(c.Argument(0)) })
	l.throwIf(holder.DefineAccessorProperty(name, get, set, goja.FLAG_TRUE, goja.FLAG_FALSE))
}
