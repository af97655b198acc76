package shell

import (
	"path"
	"slices"
	"strings"
)

// changesFiles knows the programs that write or delete what their arguments name.
func (c *call) changesFiles() bool {
	switch c.program {
	case "rm", "grm":
		c.remove()
	case "rimraf", "trash", "trash-put":
		c.touchEntry(Delete, c.options("").operands...)
	case "rmdir", "unlink":
		c.touchEntry(Write, c.options("").operands...)
	case "mkdir":
		o := c.options("-m --mode")
		c.makeFolders(o.operands)
		c.certain = o.has("-p", "--parents") && !slices.ContainsFunc(c.record.Operands, Vague)
	case "touch", "truncate", "shred", "mkfifo", "sponge", "sudoedit":
		c.touch(Write, c.options("-d -t -r -s -n -m? --date --reference --size --iterations").operands...)
	case "mkfs", "mkfs.ext4", "mkfs.xfs", "mkfs.btrfs", "mkfs.vfat", "mkfs.fat", "mke2fs", "mkswap", "blkdiscard":
		c.touch(Write, c.options("-t -L -b -m -O -E -U -n").operands...)
	case "chmod", "chown", "chgrp", "chattr":
		c.changeMode()
	case "tee":
		o := c.options("")
		c.touch(Write, o.operands...)
		for _, file := range o.operands {
			c.save(c.world, file.text, c.io.in, o.has("-a", "--append"))
		}
		c.print(c.io.in)
	case "cp", "mv", "ln", "install":
		c.copy()
	case "rsync", "scp":
		c.remoteCopy()
	case "dd":
		c.dd()
	case "tar", "gtar", "bsdtar":
		c.tar()
	default:
		return c.packs() || c.edits()
	}
	return true
}

func (c *call) remove() {
	o := c.options("")
	if !o.has("-r", "-R", "--recursive") {
		c.touchEntry(Write, o.operands...)
		return
	}
	for _, target := range o.operands {
		// A link that is named stands for its target; one that a glob sweeps up does not.
		c.touchAll(Delete, !target.glob, []value{target})
	}
}

func (c *call) makeFolders(folders []value) {
	for _, folder := range folders {
		if name := c.abs(folder.text); !c.isDir(name) {
			c.touch(Write, folder)
			c.disk.folders[name] = true
		}
	}
}

func (c *call) changeMode() {
	o := c.options("--reference --from")
	files := o.operands
	if !o.has("--reference", "-x", "-w", "-r", "-i") { // chmod -x FILE has its mode among the options
		files = from(files, 1)
	}
	if o.has("-R", "--recursive") {
		c.touch(WriteTree, files...)
	} else {
		c.touch(Write, files...)
	}
}

func (c *call) copy() {
	o := c.options("-t -S -m -o -g --target-directory --suffix --mode --owner --group")
	if c.program == "install" && o.has("-d", "--directory") {
		c.makeFolders(o.operands)
		return
	}
	sources, target := o.operands, o.last(value{}, "-t", "--target-directory")
	switch {
	case target.text != "":
		target = inside(target, "")
	case len(sources) > 1:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	case c.program == "ln":
		target = literal("./")
	default:
		c.touch(Write, sources...) // a glob or an unknown word may hold the target
		return
	}
	replaces := o.has("-T", "--no-target-directory") || c.program == "ln" && o.has("-n") && c.resolve(c.locate(target.text)) != c.abs(target.text)
	intoFolder := !replaces && (len(sources) > 1 || strings.HasSuffix(target.text, "/") || c.isDir(c.abs(target.text)))
	for _, pattern := range sources {
		for _, source := range c.expandGlob(pattern) {
			if !c.spend(1 + len(target.text)/bytesPerStep) {
				return
			}
			if intoFolder {
				c.copyOne(o, source, inside(target, baseName(source.text)))
			} else {
				c.copyOne(o, source, target)
			}
		}
	}
}

func (c *call) copyOne(o options, source, target value) {
	c.spend(len(o.given) / 4)
	switch {
	case c.program == "mv":
		c.touchEntry(Move, source)
		c.touchEntry(WriteTree, target)
	case c.program == "ln" && o.has("-s", "--symbolic"):
		c.touchEntry(Write, target)
		folder, name := path.Split(c.abs(target.text))
		c.disk.link(path.Join(c.resolve(folder), name), c.resolve(world{dir: folder}.locate(source.text)))
	case c.program == "ln": // a hard link is a second way to write the source
		c.touchEntry(Write, source, target)
	case o.has("-r", "-R", "-a", "--recursive", "--archive"):
		c.touch(Read, source)
		c.touch(WriteTree, target)
	default:
		c.touch(Read, source)
		c.touch(Write, target)
	}
	if content, known := c.content(c.world, source, c.io); known {
		c.save(c.world, target.text, content, false)
	}
}

// baseName is the name that a file keeps when it is copied into a folder.
func baseName(name string) string {
	if name = path.Base(name); name == ".." {
		return "."
	}
	return strings.ReplaceAll(name, anyText, anyName)
}

func (c *call) remoteCopy() {
	valued := "-i -o -P -F -J -l -c -S"
	if c.program == "rsync" {
		valued = "-e -f -B -T --rsh --exclude --include --filter --exclude-from --include-from --files-from --chmod --port --log-file"
	}
	o := c.options(valued)
	if len(o.operands) < 2 {
		return
	}
	isRemote := func(v value) bool {
		host, _, found := strings.Cut(v.text, ":")
		return found && !strings.Contains(host, "/")
	}
	sources, target := o.operands[:len(o.operands)-1], o.operands[len(o.operands)-1]
	local := slices.DeleteFunc(slices.Clone(sources), isRemote)
	c.touch(Read, local...)
	if c.program == "rsync" && o.has("-n", "--dry-run") {
		return
	}
	if o.has("--remove-source-files") {
		c.touchEntry(Move, local...)
	}
	if isRemote(target) {
		return
	}
	access := WriteTree
	if slices.ContainsFunc(c.record.Flags, func(flag string) bool { return flag == "--del" || strings.HasPrefix(flag, "--delete") }) {
		access = Delete
	}
	intoFolder := c.isDir(c.abs(target.text))
	for _, source := range sources {
		if strings.HasSuffix(source.text, "/") || !intoFolder {
			c.touch(access, target)
		} else {
			c.touch(access, inside(target, baseName(source.text[strings.IndexByte(source.text, ':')+1:])))
		}
	}
}

func (c *call) dd() {
	for _, arg := range c.args {
		if file, found := strings.CutPrefix(arg.text, "if="); found {
			c.touch(Read, arg.with(file))
		} else if file, found := strings.CutPrefix(arg.text, "of="); found {
			c.touch(Write, arg.with(file))
			c.save(c.world, file, c.io.in.with(anyText), false)
		}
	}
}

// edits knows the programs that change the files that they read.
func (c *call) edits() bool {
	switch c.program {
	case "sed", "gsed":
		o := c.options("-e -f -l -i? --expression --file --line-length")
		files := o.operands
		if first(files) == "" { // the suffix in macOS's sed -i ''
			files = from(files, 1)
		}
		if !o.has("-e", "-f", "--expression", "--file") {
			files = from(files, 1)
		}
		c.filter(files, o.has("-i", "-I", "--in-place"))
	case "awk", "gawk", "mawk":
		o := c.options("-F -v -f -i --field-separator --assign --file --include")
		files := o.operands
		if !o.has("-f", "--file") {
			files = from(files, 1)
		}
		c.filter(files, first(o.values("-i", "--include")) == "inplace")
	case "jq", "yq":
		o := c.options("--arg --argjson --indent")
		c.filter(from(o.operands, 1), c.program == "yq" && o.has("-i", "--inplace"))
	case "gofmt", "goimports", "shfmt", "prettier":
		o := c.options("")
		c.filter(o.operands, o.has("-w", "--write"))
	case "ed", "ex", "vi", "vim", "nvim", "nano", "dos2unix", "unix2dos":
		c.filter(c.options("-c -u").operands, true)
	case "patch":
		o := c.options("-p -i -o -d -r --strip --input --output --directory")
		c.world = c.within(o.last(literal("."), "-d", "--directory"))
		if !o.has("--dry-run") {
			c.touch(Write, o.last(firstOr(o.operands, literal(".")), "-o", "--output"))
		}
	default:
		return false
	}
	return true
}

// filter notes files that are read and, if inPlace, written back.
func (c *call) filter(files []value, inPlace bool) {
	c.touch(Read, files...)
	if inPlace {
		c.touch(Write, files...)
	}
	fetched := c.io.in.fetched || anyFetched(c.contents(files))
	c.print(value{text: anyText, fetched: fetched})
}
