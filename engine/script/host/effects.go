package host

import (
	"encoding/json"

	"github.com/dop251/goja"
)

// An effect is a handler's call of one of its event's functions, as engine/hook describes it.
type effect struct {
	Action string
	Text   string
	Scopes json.RawMessage
}

// handle runs a handler, and answers with its effects.
func (c *call) handle(handler *registration, event *goja.Object, ctx goja.Value) {
	var effects []effect
	over := false
	offer := func(on *goja.Object, actions ...string) {
		for _, action := range actions {
			c.put(on, action, c.function(action, func(asked goja.FunctionCall) goja.Value {
				if over {
					panic(c.hinted(c.newError("Error", action+"() came after the handler had returned, and did nothing"), "await the work that leads to it"))
				}
				effects = append(effects, c.effectOf(action, asked.Argument(0), asked.Argument(1)))
				return goja.Undefined()
			}))
		}
	}
	for _, spec := range c.registry.events {
		switch {
		case spec.Name != handler.Name:
		case spec.Under == "":
			offer(event, spec.Actions...)
		default:
			holder := c.vm.NewObject()
			offer(holder, spec.Actions...)
			c.put(event, spec.Under, holder)
		}
	}

	finish := func(goja.Value) {
		over = true
		if len(effects) == 0 {
			c.resolve("[]") // the usual answer, on the path of every tool call
			return
		}
		c.resolve(string(c.encode(effects)))
	}
	// Most handlers return nothing, and need no turn of the microtask queue.
	if returned := c.apply(handler.run, handler.this, event, ctx); goja.IsUndefined(returned) {
		finish(returned)
	} else {
		c.await(returned, finish)
	}
}

func (l *loop) effectOf(action string, text, options goja.Value) effect {
	if action == "replace" {
		l.invoke(l.context(), "checkReplace")
	}
	if isNullish(text) {
		text = l.vm.ToValue("")
	}
	return effect{action, text.String(), json.RawMessage(l.stringify(property(options, "scopes"), "null"))}
}
