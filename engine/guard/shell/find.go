package shell

import (
	"slices"
	"strings"
)

// finds knows the programs that run a command on a list of files.
func (c *call) finds() bool {
	switch c.program {
	case "find", "gfind":
		c.find()
	case "fd", "fdfind":
		c.fd()
	case "xargs", "gxargs":
		c.xargs()
	case "parallel", "sem", "env_parallel":
		c.parallel()
	default:
		return false
	}
	return true
}

func (c *call) find() {
	args := c.args
	for slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "--"}, first(args)) {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(v value) bool { return strings.HasPrefix(v.text, "-") || v.text == "(" || v.text == "!" })
	if end < 0 {
		end = len(args)
	}
	roots, expression := args[:end], args[end:]
	if len(roots) == 0 {
		roots = []value{literal(".")}
	}
	found := c.found(roots, expression)
	for i := 0; i < len(expression) && c.spend(1); i++ {
		switch action := expression[i].text; action {
		case "-delete":
			c.touchEntry(Delete, found...)
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			c.touch(Write, from(expression, i+1)[:min(len(expression)-i-1, 1)]...)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i < len(expression) && expression[i].text != ";" && (expression[i].text != "+" || expression[i-1].text != "{}") {
				i++
			}
			c.runOnEach(expression[start:i], "{}", found)
		}
	}
	if !slices.Contains(expression, literal("-printf")) {
		c.print(found...)
	}
}

// found returns paths that stand for what find selects: the roots themselves
// if no test narrows the search, and otherwise entries below them.
func (c *call) found(roots, expression []value) (paths []value) {
	var names []value
	for i, word := range expression {
		switch word.text {
		case "-name", "-iname":
			excluded := i > 0 && (expression[i-1].text == "!" || expression[i-1].text == "-not") || first(from(expression, i+2)) == "-prune"
			if name := first(from(expression, i+1)); !excluded && !Vague(name) {
				names = append(names, value{text: name, glob: hasWildcard(name)})
			}
			fallthrough
		case "-path", "-ipath", "-wholename", "-regex", "-iregex", "-empty", "-newer", "-mtime", "-mmin", "-atime", "-ctime", "-size", "-perm", "-user":
			names = append(names, literal(anyName))
		}
	}
	names = slices.Compact(names)
	if len(names) == 0 {
		return roots
	}
	if !c.spend(len(roots) * len(names)) {
		return nil
	}
	for _, root := range roots {
		for _, name := range names {
			if entry := join([]value{inside(root, ""), name}, ""); c.spend(len(entry.text) / bytesPerStep) {
				paths = append(paths, entry)
			}
		}
	}
	return paths
}

func (c *call) fd() {
	own, command := c.args, []value(nil)
	if i := slices.IndexFunc(own, func(v value) bool { return slices.Contains([]string{"-x", "-X", "--exec", "--exec-batch"}, v.text) }); i >= 0 {
		own, command = own[:i], own[i+1:]
	}
	roots := from(parseOptions(own, "-e -t -E -d --extension --type --exclude --max-depth").operands, 1)
	if len(roots) == 0 {
		roots = []value{literal(".")}
	}
	found := c.found(roots, []value{literal("-path")})
	c.runWithItems(command, found)
	c.print(found...)
}

// items cuts up an input. An empty one is judged as if it were not.
func (c *call) items(input value, separators string) []value {
	items := input.pieces(separators)
	if c.spend(len(items) + len(input.text)/bytesPerStep); len(items) == 0 {
		return []value{unknown()}
	}
	return items
}

// runWithItems puts each item at the command's {}, or else at its end.
func (c *call) runWithItems(command, items []value) {
	if len(command) > 0 && !strings.Contains(join(command, " ").text, "{}") {
		command = append(slices.Clip(command), literal("{}"))
	}
	c.runOnEach(command, "{}", items)
}

// runOnEach runs a command once for each item, which takes the marker's place.
func (c *call) runOnEach(command []value, marker string, items []value) {
	if len(command) == 0 {
		return
	}
	for _, item := range items {
		words := slices.Clone(command)
		for i, word := range words {
			uses := strings.Count(word.text, marker)
			if !c.spend(1 + (len(word.text)+uses*len(item.text))/bytesPerStep) {
				return
			}
			if uses > 0 {
				words[i] = join([]value{word, item}, "").with(strings.ReplaceAll(word.text, marker, item.text))
			}
		}
		c.run(words, c.world)
	}
}
