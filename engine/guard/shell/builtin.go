package shell

import "strings"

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
		return outcome{ok: []world{c.assign(c.world, name, blurred(c.args...))}}, true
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
		there := c.within(target)
		moved.dir, moved.astray = there.dir, there.astray || target.lost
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
			if strings.HasPrefix(code+" ", name+" ") { // an alias does not expand inside itself
				code = "command " + code
			}
			c.script(name+"() { "+code+` "$@"`+"\n}", []world{c.world}, streams{})
		}
	}
}
