// Package shell works out what a command line would do, without running it.
//
// It interprets the line over values that may be partly unknown, taking every
// branch. It looks at the disk to follow links and expand globs, and changes
// nothing there.
package shell

import (
	"strings"

	"chi/engine/config"
)

// The limits past which a line is not analysed.
const (
	MaxBytes = 1 << 20
	MaxDepth = 100
)

// Stand-ins for text that exists only once the line runs. They are private-use
// characters, so that they survive being parsed again by eval or sh -c.
const (
	anyText = "\uE000" // could be anything, a whole path included
	anyName = "\uE001" // leads nowhere but down from the folder that it is in
	// anyEntry is anyName for an item of a listing, which may be every entry of its folder in turn.
	anyEntry = "\uE002"
)

// FreshTemp is the name given to whatever mktemp makes in the temp folder.
const FreshTemp = "tmp." + anyName

// Everything is the name in a Touch that deletes whatever its folder holds.
const Everything = "*"

// Vague reports whether part of a word or path exists only once the line runs.
func Vague(text string) bool { return strings.ContainsAny(text, anyText+anyName+anyEntry) }

// Display returns a word or path with its vague parts shown as ellipses.
func Display(text string) string {
	for _, vague := range []string{anyText, anyName, anyEntry} {
		text = strings.ReplaceAll(text, vague, "…")
	}
	return text
}

// A Setting is where a line would run.
type Setting struct {
	Cwd  string // absolute
	Dirs config.Dirs
	Env  config.Environ
}

// An Analysis is what a line would do.
type Analysis struct {
	// Commands are all that the line might run. A wrapper such as sudo is
	// listed with its own options, apart from the command that it runs.
	Commands []*Command
	// Unparsed says why Commands may be incomplete, or is "".
	Unparsed string
	// Unknown names the first program, or target of a recursive delete, that
	// cannot be known, or is "".
	Unknown string
}

// A Command is one simple command, normalised.
type Command struct {
	// Words are the program's base name and its arguments. A redirection that
	// belongs to no one command has none.
	Words []string
	// Flags are the options among Words, with -rf as -rf, -r and -f, and
	// without their values. Operands are the rest.
	Flags, Operands []string
	// Dir is the folder that the command runs in.
	Dir     string
	Touches []Touch
	// RunsFetched is true if the command runs downloaded or decoded text.
	RunsFetched bool
	// HidesSession is true if the command is chi, and the line may have emptied config.SessionVariable.
	HidesSession bool
}

// HasFlag reports whether the command was given one of the options, in full or abbreviated.
func (c *Command) HasFlag(names ...string) bool {
	for _, flag := range c.Flags {
		if spellsAny(flag, names) {
			return true
		}
	}
	return false
}

// An Access is what happens to a path.
type Access int

// The kinds of access. All but Read change the path.
const (
	Read      Access = iota
	Write            // creates, changes or removes this one entry
	WriteTree        // may also write anything below it
	Move             // takes it away, with all below it
	Delete           // deletes it recursively
)

// A Touch is one access to a path. The paths are clean, and absolute unless
// their beginning cannot be known.
type Touch struct {
	Access Access
	Path   string // as typed
	Real   string // with symbolic links resolved
}
