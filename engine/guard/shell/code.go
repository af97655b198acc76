package shell

import (
	"cmp"
	"path"
	"strings"
)

// interpreter knows the programs that run text.
func (c *call) interpreter() bool {
	if isShell(c.program) {
		c.shell()
		return true
	}
	switch strings.TrimRight(c.program, "0123456789.") {
	case "python", "pypy":
		c.language("-c -m -W -X", "-c")
	case "node", "nodejs", "bun", "deno":
		c.language("-e -p -r --eval --print --require --import", "-e", "-p", "--eval", "--print")
	case "perl", "ruby":
		c.language("-e -E -r -I -i? -M? -F?", "-e", "-E")
	case "php":
		c.language("-r -d -c", "-r")
	case "lua", "Rscript", "osascript", "pwsh":
		c.language("-e -c", "-e", "-c")
	default:
		return false
	}
	return true
}

func isShell(program string) bool {
	switch program {
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh":
		return true
	}
	return false
}

func (c *call) shell() {
	args := make([]value, len(c.args))
	for i, arg := range c.args {
		if args[i] = arg; len(arg.text) == 2 && arg.text[0] == '+' { // +e, +o
			args[i].text = "-" + arg.text[1:]
		}
	}
	o := c.note(leadingOptions(args, "-o -O --rcfile --init-file"))
	operands := o.operands
	if first(operands) == "-" {
		operands = operands[1:]
	}
	switch {
	case o.has("-n", "--version", "--help"):
		c.touch(Read, operands...)
	case o.has("-c"):
		if len(operands) > 0 {
			w := c.world
			if w = c.assign(w, "0", literal(cmp.Or(first(from(operands, 1)), c.program))); o.has("-e") {
				w.errexit = true
			}
			c.exported["0"] = true
			c.runShell(operands[0], from(operands, 2), w, c.io)
		}
	case len(operands) > 0 && !o.has("-s"):
		c.touch(Read, operands[0])
		c.runFile(operands[0], operands[1:], true)
		c.readsArguments(operands[1:])
	default:
		c.runFile(literal("-"), operands, true)
	}
}

// runShell runs code in a new shell.
func (c *call) runShell(code value, args []value, w world, io streams) {
	w = c.assign(w.push(binding{name: newProcess}), positional, args...)
	c.subshell(nil, func() outcome { return c.runCode(code, w, io) })
}

// runLine runs words as sh -c would run them joined.
func (c *call) runLine(words []value) {
	w := c.world
	w.errexit = false
	c.runShell(join(words, " "), nil, w, c.io)
}

// runCode runs code in the current shell.
func (c *call) runCode(code value, w world, io streams) outcome {
	c.printed = true
	if code.fetched {
		c.record.RunsFetched = true
		if strings.TrimSpace(code.text) == anyText {
			return either([]world{w})
		}
	}
	return c.script(code.text, []world{w}, io)
}

// runFile runs a script as far as the line has shown its content. One that was
// there before is a program like any other.
func (c *call) runFile(file value, args []value, inShell bool) {
	code, known := c.content(c.world, file, c.io)
	if code.fetched {
		c.record.RunsFetched = true
		return
	}
	isStream := file.text == "-" || isStream(c.abs(file.text))
	if !known || !isStream && strings.HasPrefix(code.text, anyText) || !inShell && !isShellScript(code.text) {
		return
	}
	w, io := c.world, c.io
	if w.errexit = false; isStream {
		io.in = value{}
	}
	c.runShell(code, args, w, io)
}

func isShellScript(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	for word := range strings.FieldsSeq(line) {
		if isShell(path.Base(word)) {
			return true
		}
	}
	return !strings.HasPrefix(line, "#!")
}

func (c *call) source() outcome {
	if len(c.args) == 0 {
		return either([]world{c.world})
	}
	c.touch(Read, c.args[0])
	code, known := c.content(c.world, c.args[0], c.io)
	if !known && !code.fetched {
		c.sourced = true
		return either([]world{c.world})
	}
	return c.merge(c.runCode(code, c.world, streams{out: c.io.out}), either(c.scope.returned))
}

// language covers interpreters whose code is not analysed, only traced to its origin.
func (c *call) language(valued string, inline ...string) {
	o := c.note(leadingOptions(c.args, valued))
	code, files := o.values(inline...), o.operands
	if first(files) == "run" { // deno run -, bun run -
		files = leadingOptions(files[1:], "").operands
	}
	if len(code) == 0 && !o.has("-m", "-v", "-V", "--version") {
		code = c.contents(files[:min(len(files), 1)])
	}
	c.record.RunsFetched = c.record.RunsFetched || anyFetched(code)
	if o.has("-i") && strings.Contains(valued, "-i?") {
		c.filter(files, true)
	} else {
		c.readsArguments(files)
	}
}
