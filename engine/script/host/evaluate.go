package host

import (
	"bytes"
	"embed"
	"errors"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/go-sourcemap/sourcemap"
)

// Each file is one function expression, which takes the natives and returns its exports.
//
//go:embed js/*.js
var moduleFiles embed.FS

// module evaluates js/name.js on first use; most bundles never pay for most of
// them. Like every native, it throws by panicking.
func (l *loop) module(name string) *goja.Object {
	if exports := l.modules[name]; exports != nil {
		return exports
	}
	source, err := moduleFiles.ReadFile("js/" + name + ".js")
	l.throwIf(err)
	value, err := l.vm.RunScript(runtimeName, string(source))
	l.throwIf(err)
	factory, _ := goja.AssertFunction(value)
	value, err = factory(goja.Undefined(), l.native)
	l.throwIf(err)
	l.modules[name] = value.ToObject(l.vm)
	return l.modules[name]
}

// evaluate compiles the bundle that chi sent, which is one function expression.
func (l *loop) evaluate() goja.Value {
	mapping, code, _ := bytes.Cut(l.program, []byte{0})
	l.program = nil
	positions, _ := sourcemap.Parse("", mapping) // a bundle without statements has an empty map

	var program *goja.Program
	tree, err := goja.Parse(compiledName, string(code), parser.WithDisableSourceMaps)
	if err == nil {
		tree.File.SetSourceMap(positions)
		program, err = goja.CompileAST(tree, true)
	}
	// esbuild passes some of what goja refuses, such as a bad regular expression.
	if bad, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && bad.File != nil {
		bad.File.SetSourceMap(positions)
		position := bad.File.Position(bad.Offset)
		panic(l.syntaxError(bad.Message, authorSite(position.Filename, position.Line)))
	}
	l.throwIf(err)
	value, err := l.vm.RunProgram(program)
	l.throwIf(err)
	return value
}

func (l *loop) syntaxError(message, site string) goja.Value {
	thrown := l.vm.NewTypeError("%s", message)
	l.throwIf(errors.Join(thrown.Set("name", "SyntaxError"), thrown.Set("stack", "\tat "+site+":1(0)")))
	return thrown
}

// throwIf turns err into a JavaScript exception, or passes on one that already is.
func (l *loop) throwIf(err error) {
	switch err.(type) { //nolint:errorlint // goja recognises only these very types in a panic
	case nil:
	case *goja.Exception, *goja.InterruptedError, *goja.StackOverflowError:
		panic(err)
	default:
		panic(l.vm.NewTypeError("%s", err.Error()))
	}
}
