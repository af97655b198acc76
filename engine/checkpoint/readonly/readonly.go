// Package readonly knows the everyday commands that change no file, so that they need no
// checkpoint. It is no guard: it takes a program for what its name says.
package readonly

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxLineBytes keeps the parser from deep nesting. A longer line may change files.
const maxLineBytes = 2 << 10

// Line reports whether a shell command line is sure to change no file.
func Line(line string) bool {
	if len(line) > maxLineBytes {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if !onlyReads(node) {
			return false
		}
	}
	return true
}

func onlyReads(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.Lit, *syntax.DblQuoted:
		return true
	case *syntax.SglQuoted:
		return !node.Dollar
	case *syntax.Word: // braces could spell any option
		return !slices.ContainsFunc(node.Parts, func(part syntax.WordPart) bool {
			bare, isBare := part.(*syntax.Lit)
			return isBare && strings.Contains(bare.Value, "{")
		})
	case *syntax.Redirect:
		target := node.Word.Lit()
		return node.Op == syntax.RdrIn || target == "/dev/null" || node.Op == syntax.DplOut && (target == "1" || target == "2")
	case *syntax.CallExpr:
		var argv []string
		for _, word := range node.Args {
			argv = append(argv, unquoted(word))
		}
		return Program(argv)
	}
	return false
}

// unquoted is right for a word with nothing to expand, and onlyReads refuses the parts of any other.
func unquoted(word *syntax.Word) string {
	var text strings.Builder
	for node := range syntax.Preorder(word) {
		switch node := node.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(node.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(node.Value)
		}
	}
	return text.String()
}

// Program reports whether running argv is sure to change no file.
func Program(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	args := argv[1:]
	lacks := func(prefixes ...string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
		})
	}
	switch argv[0] {
	case "basename", "cat", "cd", "cmp", "cut", "date", "df", "diff", "dirname", "du", "echo", "false", "grep", "head", "jq", "ls",
		"nl", "pwd", "readlink", "realpath", "seq", "sleep", "stat", "tail", "test", "tr", "true", "uname", "wc", "which", "whoami":
		return true
	case "rg":
		return lacks("--pre", "--hostname-bin")
	case "find":
		return lacks("-delete", "-exec", "-ok", "-fprint", "-fls")
	case "sort":
		return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "o") })
	case "sed": // only as it is used to print some lines
		return len(args) >= 2 && args[0] == "-n" && strings.Trim(args[1], "0123456789,;$p") == "" &&
			!slices.ContainsFunc(args[2:], func(arg string) bool { return strings.HasPrefix(arg, "-") })
	case "git":
		return len(args) > 0 && lacks("--ou", "-O", "--op") &&
			slices.Contains([]string{"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}, args[0])
	}
	return false
}
