package shell

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A call is one simple command being analysed, in one world.
type call struct {
	*analyzer
	world
	io      streams
	path    value  // the program, as typed
	program string // its base name
	args    []value
	record  *Command
	parsed  bool // record has its flags and operands
	printed bool
	certain bool // it cannot be expected to fail
}

func (a *analyzer) simple(c *syntax.CallExpr, w world, io streams) outcome {
	words := a.words(c.Args, w, io)
	inner, names := w, make([]string, len(c.Assigns))
	for i, assign := range c.Assigns {
		names[i] = assign.Name.Value
		if values := a.assignedValues(assign, inner, io); len(words) == 0 {
			inner = a.assign(inner, names[i], values...)
		} else {
			inner = a.export(inner, names[i], values...)
		}
	}
	if len(words) == 0 {
		if len(io.redirects) > 0 {
			a.Commands = append(a.Commands, &Command{Dir: w.dir, Touches: io.redirects})
		}
		return either([]world{inner})
	}
	var result outcome
	if f := a.functions[words[0].text]; f != nil {
		// The declaration may not have run, so the program of that name counts too.
		result = a.callFunction(f, words[1:], inner, io)
		io.out = nil
		a.subshell(nil, func() outcome { return a.invoke(words, inner, io) })
	} else {
		result = a.invoke(words, inner, io)
	}
	if len(names) > 0 {
		result = a.restore(result, w, names)
	}
	return result
}

// invoke runs the program that the first of words names.
func (a *analyzer) invoke(words []value, w world, io streams) outcome {
	if len(words) == 0 || !a.spend(1+(len(words)+len(io.redirects))/4) {
		return either([]world{w})
	}
	c := &call{analyzer: a, world: w, io: io, path: words[0], program: path.Base(words[0].text), args: words[1:]}
	if c.path.glob && hasWildcard(c.program) {
		if matches := c.expandGlob(c.path); matches[0] != c.path {
			return c.invokeEach(matches)
		}
		c.program = anyText
	}
	if runtime.GOOS == "darwin" { // its disks ignore case
		c.program = strings.ToLower(c.program)
	}
	c.record = &Command{Words: texts(words), Dir: w.dir, Touches: slices.Clip(io.redirects)}
	c.record.Words[0] = c.program
	a.Commands = append(a.Commands, c.record)

	if anyLost(words) && !slices.Contains([]string{"echo", "printf", "test", "[", "exit", "return"}, c.program) {
		a.doubt(tooManyCases)
	}

	result, isBuiltin := c.builtin()
	if !isBuiltin {
		result = either([]world{w})
		if c.external(); c.certain {
			result.failed = nil
		}
	}
	if !c.parsed {
		c.options("")
	}
	return result
}

func (c *call) invokeEach(programs []value) outcome {
	for _, program := range programs {
		c.run(append([]value{program}, c.args...), c.world)
	}
	return either([]world{c.world})
}

func (c *call) external() {
	switch {
	case c.path.fetched:
		c.record.RunsFetched = true
	case Vague(c.program):
		c.cannotKnow("the program in " + c.describe())
	case strings.Contains(c.path.text, "/"):
		c.runFile(c.path, c.args, false)
	}
	known := c.prints() || c.git() || c.wrapper() || c.interpreter() || c.changesFiles() || c.readsFiles() || c.fetches() || c.finds() || c.kills()
	if !known {
		c.readsArguments(c.args)
	}
	if !c.printed {
		c.print(blurred(c.io.in, blurred(c.args...)))
	}
}

// run invokes another program on this command's behalf, with its streams.
func (c *call) run(words []value, w world) outcome {
	defer c.leave()
	if !c.enter() {
		return either([]world{w})
	}
	c.printed = true
	return c.invoke(words, w, c.io)
}

// options parses the arguments, and notes them in the record.
func (c *call) options(valued string) options { return c.note(parseOptions(c.args, valued)) }

func (c *call) note(o options) options {
	c.parsed = true
	c.spend(len(o.given) / 4)
	c.record.Operands, c.record.Flags = texts(o.operands), make([]string, len(o.given))
	for i, given := range o.given {
		c.record.Flags[i] = given.name
	}
	return o
}

// print writes lines to the standard output.
func (c *call) print(lines ...value) {
	c.printed = true
	if c.io.out != nil && len(lines) > 0 {
		text := join(lines, "\n")
		if c.spend(len(text.text) / bytesPerStep) {
			c.io.out.write(text.with(strings.TrimSuffix(text.text, "\n") + "\n"))
		}
	}
}

func (c *call) describe() string {
	const maxWords = 8
	return strings.Join(c.record.Words[:min(len(c.record.Words), maxWords)], " ")
}
