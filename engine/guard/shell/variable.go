package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"chi/engine/config"

	"mvdan.cc/sh/v3/syntax"
)

const maxReadLines = maxWorlds / 2

// read forks a world for each line of a short input.
func (c *call) read() outcome {
	o := c.options("-a -d -i -n -N -p -t -u")
	names := texts(append(o.values("-a"), o.operands...))
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	lines := c.io.in.pieces("\n")
	c.spend(len(lines) + len(c.io.in.text)/bytesPerStep)
	if c.program != "read" || len(names) > 1 || o.has("-a", "-u", "-n", "-N") || len(lines) == 0 {
		lines = []value{c.io.in.with(anyText)}
	} else if len(lines) > maxReadLines {
		lines = []value{lose(c.io.in)}
	}
	var worlds []world
	for _, line := range lines {
		w := c.world
		for _, name := range names {
			w = c.assign(w, name, line)
		}
		worlds = c.union(worlds, []world{w})
	}
	return either(worlds)
}

func (c *call) setVariables() world {
	w := c.world
	switch c.program {
	case "set":
		if strings.HasPrefix(first(c.args), "+") {
			w.errexit = w.errexit && !strings.Contains(join(c.args, " ").text, "e")
			return w
		}
		o := leadingOptions(c.args, "-o")
		w.errexit = w.errexit || o.has("-e") || slices.Contains(c.args, literal("errexit"))
		if len(o.operands) > 0 || o.has("--") {
			w = c.assign(w, positional, o.operands...)
		}
	case "shift":
		args := c.lookup(w, positional)
		n, err := strconv.Atoi(cmp.Or(first(c.args), "1"))
		if err != nil || n < 0 || slices.Contains(args, unknown()) {
			return c.assign(w, positional, unknown())
		}
		w = c.assign(w, positional, from(args, n)...)
	default: // An unset variable is more often a slip than meant to be empty.
		for _, name := range parseOptions(c.args, "").operands {
			if w = c.assign(w, name.text, unknown()); Vague(name.text) {
				w = c.clearSession(w)
			}
		}
	}
	return w
}

// declare runs export, local and their kin.
func (a *analyzer) declare(c *syntax.DeclClause, w world, io streams) outcome {
	record := &Command{Words: []string{c.Variant.Value}, Dir: w.dir}
	exports, unexports := c.Variant.Value == "export", false
	for _, assign := range c.Args {
		if assign.Name == nil {
			word := a.text(assign.Value, w, io)
			record.Words = append(record.Words, word.text)
			if name, text, found := strings.Cut(word.text, "="); found {
				w = a.assign(w, name, word.with(text))
			}
			exports = exports || word.text == "-x"
			unexports = unexports || word.text == "+x" || word.text == "-n" && c.Variant.Value == "export"
			a.sourced = a.sourced || Vague(word.text)
			continue
		}
		name := assign.Name.Value
		record.Words = append(record.Words, name)
		a.exported[name] = a.exported[name] || exports
		if c.Variant.Value != "export" && c.Variant.Value != "readonly" {
			a.scope.locals = append(a.scope.locals, name)
		}
		if !assign.Naked {
			values := a.assignedValues(assign, w, io)
			if slices.Contains(record.Words[:min(len(record.Words), 3)], "-n") { // a reference to another variable
				values = []value{unknown()}
			}
			w = a.assign(w, name, values...)
			record.Words[len(record.Words)-1] += "=" + join(values, " ").text
		}
		if unexports && name == config.SessionVariable {
			w = a.clearSession(w)
		}
	}
	a.Commands = append(a.Commands, record)
	return either([]world{w})
}

func (a *analyzer) assignedValues(assign *syntax.Assign, w world, io streams) []value {
	var values []value
	if assign.Append {
		values = slices.Clip(a.lookup(w, assign.Name.Value))
	}
	if assign.Array != nil {
		for _, elem := range assign.Array.Elems {
			if elem.Index != nil {
				a.substitutionsIn(elem.Index, []world{w}, io)
			}
			if elem.Value != nil {
				values = append(values, a.words([]*syntax.Word{elem.Value}, w, io)...)
			}
		}
		return values
	}
	v := join(append(values, a.text(assign.Value, w, io)), "")
	a.spend(len(v.text) / bytesPerStep)
	if assign.Index != nil {
		a.substitutionsIn(assign.Index, []world{w}, io)
		v.text = anyText
	}
	return []value{v}
}

// clearSession returns the world of a command that does not inherit config.SessionVariable.
func (a *analyzer) clearSession(w world) world { return a.export(w, config.SessionVariable, value{}) }

// hidesSession reports whether the line may have emptied config.SessionVariable.
func (a *analyzer) hidesSession(w world) bool {
	values, found := a.bound(w, config.SessionVariable)
	return found && (first(values) == "" || Vague(first(values)))
}
