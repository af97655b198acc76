package shell

import (
	"slices"
	"strings"
)

// readsFiles knows programs that only read, and which of their arguments are files.
func (c *call) readsFiles() bool {
	switch c.program {
	case "cat":
		files := c.options("").operands
		c.touch(Read, files...)
		c.print(c.contents(files)...)
	case "head", "tail", "uniq", "tac":
		c.selectLines(c.options("-n -c --lines --bytes").operands)
	case "sort":
		o := c.options("-o -k -t -S -T --output --key")
		c.touch(Write, o.values("-o", "--output")...)
		c.selectLines(o.operands)
	case "grep", "egrep", "fgrep", "rg", "ag":
		c.grep()
	case "ssh", "sftp", "ssh-add", "ssh-copy-id", "ssh-agent":
		// They use a key without showing it, and the rest happens elsewhere.
	case "ssh-keygen":
		o := c.options("-f -t -b -C -N -P -E -F -R")
		if !o.has("-l", "-y", "-F", "-e", "-B") {
			c.touch(Write, o.last(literal(c.setting.Dirs.Home+"/.ssh/"+anyName), "-f"))
		}
	case "test", "[", "stat", "du", "df", "file", "tree", "type", "sleep", "wait", "tr":
		// They read no file's content.
	default:
		return false
	}
	return true
}

// contents returns what is in the files, or else in the standard input.
func (c *call) contents(files []value) []value {
	if len(files) == 0 {
		return []value{c.io.in}
	}
	contents := make([]value, len(files))
	for i, file := range files {
		contents[i], _ = c.content(c.world, file, c.io)
		if !c.spend(len(contents[i].text) / bytesPerStep) {
			return nil
		}
	}
	return contents
}

// selectLines prints some of the lines that it reads, which is judged as all.
func (c *call) selectLines(files []value) {
	c.touch(Read, files...)
	c.print(c.contents(files)...)
}

func (c *call) grep() {
	o := c.options("-e -f -m -A -B -C -g -t --regexp --file --max-count --include --exclude --exclude-dir --glob --type")
	files := o.operands
	if !o.has("-e", "-f", "--regexp", "--file", "--files") {
		files = from(files, 1)
	}
	c.touch(Read, o.values("-f", "--file")...)
	switch {
	case o.has("-l", "-L", "--files-with-matches", "--files-without-match"):
		c.touch(Read, files...)
		if len(files) == 0 {
			files = []value{literal(".")}
		}
		files = slices.Clone(files)
		for i, file := range files {
			if c.isDir(c.abs(file.text)) {
				files[i] = inside(file, anyName)
			}
		}
		c.print(files...)
	case len(files) > 0 || o.has("-o", "-c", "-n", "-r", "-R", "--only-matching") || c.io.in.text == "":
		c.filter(files, false)
	case o.has("-v", "--invert-match"):
		c.selectLines(nil)
	default: // of a listing, it picks some
		c.print(c.io.in.with(strings.ReplaceAll(c.io.in.text, anyEntry, anyName)))
	}
}
