package shell

import (
	"path"
	"slices"
	"strings"

	"chi/engine/fspath"
)

// prints knows programs whose output often becomes a path or a command.
func (c *call) prints() bool {
	switch c.program {
	case "echo":
		args := c.args
		for len(args) > 0 && len(args[0].text) > 1 && args[0].text[0] == '-' && strings.Trim(args[0].text[1:], "neE") == "" {
			args = args[1:]
		}
		line := join(args, " ")
		c.print(line.with(unescape(line.text))) // as sh's echo does even without -e
	case "printf":
		c.printf()
	case "pwd":
		c.print(literal(c.dir))
	case "dirname", "basename", "realpath", "readlink":
		c.printPath()
	case "which":
		c.printLocations(c.options("").operands)
	case "date", "uname", "whoami", "id", "hostname", "nproc", "seq", "uuidgen":
		c.print(literal(anyName))
	case "ls":
		switch o := c.options("-I -w"); {
		case len(o.operands) == 0 || first(o.operands) == ".":
			c.print(literal(anyEntry))
		case !o.has("-d") && c.io.out != nil && c.isDir(c.abs(o.operands[0].text)):
			c.print(literal(anyName))
		default:
			c.print(o.operands...)
		}
	case "mktemp":
		c.mktemp()
	default:
		return false
	}
	return true
}

func (c *call) printLocations(programs []value) {
	for _, program := range programs {
		c.print(program.with(anyText + "/" + program.text))
	}
}

func (c *call) printf() {
	args := leadingOptions(c.args, "").operands
	if len(args) == 0 || c.io.out == nil {
		return
	}
	format, rest := args[0].with(unescape(args[0].text)), args[1:]
	var pieces []value
	for c.spend(1 + len(format.text)/4) {
		remaining := len(rest)
		for text := format.text; text != ""; {
			before, directive, found := strings.Cut(text, "%")
			pieces = append(pieces, format.with(before))
			directive = strings.TrimLeft(directive, "-+ #.0123456789")
			if !found || directive == "" {
				break
			}
			if text = directive[1:]; directive[0] == '%' {
				pieces = append(pieces, literal("%"))
			} else if len(rest) > 0 {
				pieces, rest = append(pieces, rest[0]), rest[1:]
			}
		}
		if len(rest) == 0 || len(rest) == remaining {
			break
		}
	}
	c.print(join(pieces, ""))
}

func (c *call) printPath() {
	o := c.options("-s")
	if len(o.operands) == 0 {
		return
	}
	switch file := o.operands[0]; {
	case c.program == "basename":
		c.print(file.with(strings.TrimSuffix(baseName(file.text), first(o.operands[1:]))))
	case strings.Contains(file.text, anyText) || c.program == "readlink" && !o.has("-f", "-e", "-m"):
	case c.program == "dirname":
		c.print(file.with(path.Dir(strings.TrimSuffix(file.text, "/"))))
	case !o.has("--relative-to", "--relative-base"):
		c.print(file.with(c.resolve(c.locate(file.text))))
	}
}

func (c *call) mktemp() {
	o := c.options("-p --suffix")
	folder, name := o.last(value{}, "-p", "--tmpdir"), FreshTemp
	if len(o.operands) > 0 && !o.has("-t", "-p", "--tmpdir") {
		folder = o.operands[0].with(path.Dir(o.operands[0].text))
	}
	if folder.text == "" {
		folder = join(c.lookup(c.world, "TMPDIR"), " ")
	}
	if folder.text == "" {
		folder = literal(c.setting.Dirs.Temp)
	}
	made := inside(folder, name)
	c.touch(Write, made)
	c.disk.folders[c.abs(made.text)] = o.has("-d", "--directory")
	c.print(made)
}

// printRepoPath answers git rev-parse's questions about folders.
func (c *call) printRepoPath(o options) {
	if c.io.out == nil || !path.IsAbs(c.dir) {
		return
	}
	project := c.project()
	switch {
	case project.RepoRoot == "":
	case slices.Contains(c.record.Flags, "--show-toplevel"):
		c.print(literal(project.RepoRoot))
		c.certain = true
	case o.has("--git-dir", "--git-common-dir", "--absolute-git-dir"):
		c.print(literal(project.GitDir))
	case o.has("--git-path"):
		c.print(literal(fspath.Abs(first(o.operands), project.GitDir, "")))
	case o.has("--short", "--abbrev-ref") || first(o.operands) == "HEAD":
		c.print(literal(anyName))
	}
}
