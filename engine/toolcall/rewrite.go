package toolcall

import (
	"cmp"
	"encoding/json"

	"chi/engine/hint"
	"chi/engine/hook"
)

// rewrite runs the prepare_tool_call handlers, each on the arguments as those before it left them.
// A handler that fails denies the call.
func (p *Prepared) rewrite() error {
	e := hook.PrepareToolCall{ID: p.start.ID, Caller: p.start.Bundle, Tool: p.start.Name}
	for handler := range p.caller.Bundles.Plugins().Handlers(p.turn.Handlers, e) {
		e.Args = p.args
		effects, err := handler.Try(p.turn.Handlers, e)
		if err != nil {
			return cmp.Or(p.turn.Handlers.Err(), deny("a prepare_tool_call handler failed: "+hint.Text(err)))
		}
		if len(effects) == 0 {
			continue
		}
		switch text := effects[len(effects)-1].Text; {
		case !isObject(text):
			return deny("bundle " + handler.Bundle() + " rewrote the arguments to what is not an object")
		case text != string(p.args):
			p.args, p.start.Args = json.RawMessage(text), json.RawMessage(text)
			p.start.RewrittenBy = append(p.start.RewrittenBy, handler.Bundle())
		}
	}
	return nil
}

func isObject(text string) bool { return json.Valid([]byte(text)) && text[0] == '{' }
