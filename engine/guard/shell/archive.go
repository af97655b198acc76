package shell

import "strings"

func (c *call) tar() {
	args := c.args
	if letters := first(args); letters != "" && letters[0] != '-' { // tar xzf FILE
		if strings.Contains(letters, "f") {
			letters = strings.ReplaceAll(letters, "f", "") + "f"
		}
		args = append([]value{literal("-" + letters)}, args[1:]...)
	}
	o := c.note(parseOptions(args, "-f -C -T -X -I --file --directory --exclude --files-from --strip-components --transform"))
	archive, folder := o.last(literal("-"), "-f", "--file"), o.last(literal("."), "-C", "--directory")
	creates := o.has("-c", "-r", "-u", "--create", "--append", "--update")
	switch {
	case archive.text == "-":
	case creates:
		c.touch(Write, archive)
	default:
		c.touch(Read, archive)
	}
	if creates {
		c.world = c.within(folder)
		c.touch(Read, o.operands...)
	} else if o.has("-x", "--extract", "--get") && !o.has("-O", "--to-stdout") {
		c.unpack(archive, folder)
	}
}

// unpack notes that what a downloaded archive holds is downloaded too.
func (c *call) unpack(archive, folder value) {
	c.touch(WriteTree, folder)
	if content, _ := c.content(c.world, archive, c.io); content.fetched {
		c.save(c.world, inside(folder, anyName).text, content, false)
	}
}

// packs knows the other programs that pack and unpack files.
func (c *call) packs() bool {
	switch c.program {
	case "unzip":
		o := c.options("-d -x -P")
		c.touch(Read, o.operands[:min(len(o.operands), 1)]...)
		if !o.has("-l", "-p", "-t", "-c", "-v", "-Z") {
			c.unpack(literal(first(o.operands)), o.last(literal("."), "-d"))
		}
	case "zip":
		o := c.options("-x -i -P")
		c.touch(Write, o.operands[:min(len(o.operands), 1)]...)
		c.touch(Read, from(o.operands, 1)...)
	case "gzip", "gunzip", "zcat", "bzip2", "bunzip2", "bzcat", "xz", "unxz", "xzcat", "zstd", "unzstd":
		o := c.options("-S -T")
		c.touch(Read, o.operands...)
		if !o.has("-c", "-l", "-t", "--stdout", "--list", "--test") && !strings.HasSuffix(c.program, "cat") {
			c.touch(Write, o.operands...)
		}
		c.print(value{text: anyText, fetched: true})
	default:
		return false
	}
	return true
}
