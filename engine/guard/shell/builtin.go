package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtin runs the commands that change the shell itself.
func (c *call) builtin() (result outcome, found bool) {
	here := []world{c.world}
	switch c.path.text {
	case "cd", "pushd", "popd":
		return c.changeDir(), true
	case "true", ":":
		return outcome{ok: here}, true
	case "false":
		return outcome{failed: here}, true
	case "exit":
		return outcome{}, true
	case "return":
		c.scope.returned = c.union(c.scope.returned, here)
		return outcome{}, true
	case "break", "continue":
		c.scope.leftLoop = c.union(c.scope.leftLoop, here)
		return outcome{}, true
	case "read", "mapfile", "readarray":
		return c.read(), true
	case "set", "shift", "unset", "getopts":
		return outcome{ok: []world{c.setVariables()}}, true
	case "printf":
		name := first(leadingOptions(c.args, "-v").values("-v"))
		if name == "" {
			return outcome{}, false
		}
		return outcome{ok: []world{c.assign(c.world, name, value{text: anyText, fetched: anyFetched(c.args)})}}, true
	case "command", "builtin":
		return c.runBuiltin(), true
	case "eval":
		return c.runCode(join(leadingOptions(c.args, "").operands, " "), c.world, c.io), true
	case "source", ".":
		return c.source(), true
	case "trap":
		c.setTrap()
	case "alias":
		c.defineAliases()
	default:
		return outcome{}, false
	}
	return either(here), true
}

func (c *call) changeDir() outcome {
	o := c.options("")
	stack, _ := c.bound(c.world, dirStack)
	target := unknown()
	switch operand := first(o.operands); {
	case c.program == "popd" && len(stack) > 0 && len(c.args) == 0:
		target, stack = stack[0], stack[1:]
	case c.program == "popd", c.program == "pushd" && (operand == "" || operand[0] == '+'):
	case len(o.operands) == 0:
		target = join(c.lookup(c.world, "HOME"), " ")
	case operand == "-":
		target = join(c.lookup(c.world, "OLDPWD"), " ")
	default:
		target = o.operands[0]
	}
	if c.program == "pushd" {
		stack = append([]value{literal(c.dir)}, stack...)
	}
	moved := c.assign(c.world, "OLDPWD", literal(c.dir))
	if c.program != "cd" {
		moved = c.assign(moved, dirStack, stack...)
	}
	var result outcome
	for _, target := range c.expandGlob(target) {
		moved.dir = c.within(target).dir
		if o.has("-P") {
			moved.dir = c.resolve(moved.dir)
		}
		result.ok = c.union(result.ok, []world{moved})
		if !c.isDir(moved.dir) {
			result.failed = []world{c.world}
		}
	}
	return result
}

// read forks a world for each line of a short input.
func (c *call) read() outcome {
	o := c.options("-a -d -i -n -N -p -t -u")
	names := texts(append(o.values("-a"), o.operands...))
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	lines := c.io.in.pieces("\n")
	c.spend(len(lines) + len(c.io.in.text)/bytesPerStep)
	if c.program != "read" || len(names) > 1 || o.has("-a", "-u", "-n", "-N") || len(lines) == 0 || len(lines) > maxWorlds/2 {
		lines = []value{c.io.in.with(anyText)}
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
			w = c.assign(w, name.text, unknown())
		}
	}
	return w
}

func (c *call) runBuiltin() outcome {
	o := c.note(leadingOptions(c.args, ""))
	if o.has("-v", "-V") {
		c.printLocations(o.operands)
		return either([]world{c.world})
	}
	c.keepOwnWords(o.operands)
	return c.run(o.operands, c.world)
}

func (c *call) setTrap() {
	operands := leadingOptions(c.args, "").operands
	if len(operands) > 1 && operands[0].text != "-" {
		c.record.RunsFetched = operands[0].fetched
		c.scope.traps = append(c.scope.traps, trap{operands[0].text, c.world})
	}
}

func (c *call) defineAliases() {
	for _, arg := range c.args {
		if name, code, found := strings.Cut(arg.text, "="); found && !strings.ContainsAny(name, " \t\n;&|") {
			c.script(name+"() { "+code+` "$@"`+"\n}", []world{c.world}, streams{})
		}
	}
}

// declare runs export, local and their kin.
func (a *analyzer) declare(c *syntax.DeclClause, w world, io streams) outcome {
	record := &Command{Words: []string{c.Variant.Value}, Dir: w.dir}
	exports := c.Variant.Value == "export"
	for _, assign := range c.Args {
		if assign.Name == nil {
			word := a.text(assign.Value, w, io)
			record.Words = append(record.Words, word.text)
			if name, text, found := strings.Cut(word.text, "="); found {
				w = a.assign(w, name, word.with(text))
			}
			exports = exports || word.text == "-x"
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
