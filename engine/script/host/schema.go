package host

import (
	"slices"

	"github.com/dop251/goja"
)

// standardKey is where a schema of zod, Valibot or ArkType has its Standard Schema.
const standardKey = "~standard"

// takeParameters gives a tool its JSON Schema. With a Standard Schema, its functions get what that makes of the arguments.
func (l *loop) takeParameters(tool *registration, parameters goja.Value) {
	if standard := property(parameters, standardKey); isFunction(property(property(standard, "jsonSchema"), "input")) {
		schemas := l.module("schema")
		parameters = l.invoke(schemas, "toJSONSchema", standard)
		if isFunction(property(standard, "validate")) {
			tool.run = l.invoke(schemas, "validating", standard, tool.run)
			if tool.HasTargets {
				tool.targets = l.invoke(schemas, "validating", standard, tool.targets)
			}
			if tool.HasSummary {
				tool.summary = l.invoke(schemas, "validating", standard, tool.summary)
			}
		}
	}
	switch path, found := findLibrarySchema(parameters, map[*goja.Object]bool{}); {
	case found && path == "":
		panic(l.hinted(l.vm.NewTypeError("chi.tool: %s's parameters are a library's schema that cannot give JSON Schema", tool.Name),
			`use zod 4.2 or later, from "zod" and not "zod/mini"; or convert it, as z.toJSONSchema(schema) does`))
	case found:
		panic(l.hinted(l.vm.NewTypeError("chi.tool: %s's parameters%s is a library's schema inside a plain object", tool.Name, path),
			"give one schema for all the parameters, as in z.object({…}); or write all of it as JSON Schema"))
	}
	tool.Parameters = l.readSchema(tool.Name, parameters)
}

// findLibrarySchema looks in value for a validator, whose JSON would be that library's internals.
func findLibrarySchema(value goja.Value, seen map[*goja.Object]bool) (path string, found bool) {
	object, ok := value.(*goja.Object)
	if !ok || seen[object] {
		return "", false
	}
	seen[object] = true
	// A plain object that hides its Standard Schema is JSON Schema, as z.toJSONSchema returns it.
	isPlain := object.Prototype() == nil || object.Prototype().Prototype() == nil
	keys := object.Keys()
	if isFunction(property(property(object, standardKey), "validate")) && (!isPlain || slices.Contains(keys, standardKey)) || isFunction(property(object, "safeParse")) {
		return "", true
	}
	for _, key := range keys {
		if rest, found := findLibrarySchema(object.Get(key), seen); found {
			return "." + key + rest, true
		}
	}
	return "", false
}
