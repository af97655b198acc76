package shell

import (
	"os"
	"path"
	"strings"

	"chi/engine/fspath"
)

// touch notes an access to files, or to what they link to.
func (c *call) touch(access Access, files ...value) { c.touchAll(access, true, files) }

// touchEntry notes an access that, given a link, acts on the link itself.
func (c *call) touchEntry(access Access, files ...value) { c.touchAll(access, false, files) }

func (c *call) touchAll(access Access, follow bool, files []value) {
	for _, file := range files {
		if !c.spend(1 + (len(c.dir)+len(file.text))/bytesPerStep) {
			return
		} else if file.text == "" {
			continue
		}
		if access == Delete && strings.Contains(c.locate(file.text), anyText) {
			c.cannotKnow("the target of " + c.describe())
		}
		if file.lost || c.astray && access != Read && !path.IsAbs(file.text) ||
			len(file.text) <= fspath.MaxBytes && len(c.locate(file.text)) > fspath.MaxBytes {
			c.doubt(tooManyCases)
		}
		if folder, found := sweptFolder(file); found && access == Delete {
			c.touchPath(Delete, false, folder+Everything)
		}
		matches := c.expandGlob(file)
		for _, match := range matches {
			c.touchPath(access, follow, match.text)
		}
		if matches[0] != file { // it may match more by the time that it runs
			c.touchPath(access, follow, file.text)
		}
	}
}

// sweptFolder returns the folder, with its slash, of which a pattern such as *
// or */[a-z]* picks entries whatever their names.
func sweptFolder(file value) (folder string, found bool) {
	for folder = file.text; ; found = true {
		above, name := path.Split(strings.TrimRight(folder, "/"))
		if open, end := strings.Index(name, "["), strings.LastIndex(name, "]"); 0 <= open && open < end {
			name = name[:open] + name[end+1:]
		}
		if name != anyEntry && (!file.glob || !strings.Contains(name, "*") || strings.Trim(name, "*?") != "") {
			return folder, found
		}
		folder = above
	}
}

func (c *call) touchPath(access Access, follow bool, name string) {
	touch, located := Touch{Access: access, Path: c.abs(name)}, c.locate(name)
	if isStream(touch.Path) && follow && access != Delete {
		return
	}
	if folder, entry := path.Split(located); !follow && path.IsAbs(folder) {
		touch.Real = path.Join(c.resolve(folder), entry)
	} else {
		touch.Real = c.resolve(located)
	}
	c.record.Touches = append(c.record.Touches, touch)
}

// isStream reports whether a path is a device that stores nothing.
func isStream(name string) bool {
	device, found := strings.CutPrefix(name, "/dev/")
	switch device, _, _ = strings.Cut(device, "/"); device {
	case "null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "tty", "fd", "tcp", "udp":
		return found
	}
	return strings.HasPrefix(name, "/proc/self/fd/")
}

// readsArguments treats as read every argument that looks like a file: all that
// can be said of a program that is not known.
func (c *call) readsArguments(args []value) {
	for _, arg := range args {
		if !c.spend(len(c.dir) / bytesPerStep) {
			return
		}
		if _, file, found := strings.Cut(arg.text, "="); found { // --key=FILE
			arg.text = file
		} else if strings.HasPrefix(arg.text, "-") {
			continue
		}
		arg.text = strings.TrimPrefix(arg.text, "@")
		if rest, found := strings.CutPrefix(arg.text, "~/"); found {
			arg.text = c.setting.Dirs.Home + "/" + rest
		}
		spelledAsPath := strings.Contains(arg.text, "/") && !strings.ContainsAny(arg.text, " \n:")
		if arg.glob || spelledAsPath || c.stat(c.locate(arg.text), os.Lstat) != nil {
			c.touch(Read, arg)
		}
	}
}

// inside returns the path of an entry in a folder.
func inside(folder value, name string) value {
	return folder.with(strings.TrimSuffix(folder.text, "/") + "/" + name)
}
