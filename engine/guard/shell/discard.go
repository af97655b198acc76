package shell

import (
	"os"
	"path"
	"slices"
	"strings"
)

// overwritesEdits reports whether a git command puts stored content in the
// place of files, where its options alone do not say so.
func (c *call) overwritesEdits(sub string, o options) bool {
	switch sub {
	case "checkout", "restore":
		if o.has("--ours", "--theirs") { // where there is no conflict, they take the file from the index
			return !c.repos.merged && !c.branches().Merging
		}
		return sub == "checkout" && c.checksOutFiles(o)
	case "show", "cat-file": // git show HEAD:file > file
		return slices.ContainsFunc(o.operands, func(object value) bool {
			_, file, found := strings.Cut(object.text, ":")
			return found && slices.ContainsFunc(c.io.redirects, func(to Touch) bool {
				return to.Access == Write && (to.Path == c.abs(file) || to.Real == path.Join(c.project().RepoRoot, file)) && c.stat(to.Real, os.Lstat) != nil
			})
		})
	}
	return false
}

// checksOutFiles tells files from a branch, as git checkout must.
func (c *call) checksOutFiles(o options) bool {
	switch {
	case o.has("-p", "--patch", "--pathspec-from-file"):
		return true
	case len(o.operands) == 0 || o.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
		return false
	}
	name := o.operands[0].text
	if len(o.operands) > 1 || strings.ContainsAny(name, "*?["+anyText+anyEntry) || strings.HasSuffix(name, "/") ||
		strings.HasPrefix(name, ".") || strings.HasPrefix(name, ":") || strings.HasPrefix(name, "/") {
		return true
	}
	if !path.IsAbs(c.dir) { // nothing tells what is there
		return !slices.Contains([]string{"main", "master", "-"}, name)
	}
	located := c.abs(name)
	if _, written := c.disk.contents[located]; !written && c.stat(located, os.Lstat) == nil {
		return false
	}
	return !c.repos.created[name] && !c.branches().Has(name)
}

// kills knows the programs that find processes by name. A kill of what they
// print is listed as also running pkill.
func (c *call) kills() bool {
	switch c.program {
	case "pgrep", "pidof", "ps":
		byNumber := c.options("").has("-P", "--parent", "-p", "--pid", "--ppid", "-F", "--pidfile")
		c.listedProcesses = c.listedProcesses || c.io.out != nil && !byNumber
	case "kill":
		if c.listedProcesses && first(c.args) != "-0" && strings.Contains(join(c.args, " ").text, anyText) {
			c.run([]value{literal("pkill"), unknown()}, c.world)
		}
	case "pkill", "killall":
		c.options("-P -F -s -u -U -g -G -t --parent --pidfile --signal")
	default:
		return false
	}
	return true
}
