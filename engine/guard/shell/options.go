package shell

import (
	"slices"
	"strings"
)

// options are a command's arguments, sorted as getopt would.
type options struct {
	given    []option
	operands []value
}

type option struct {
	name string
	arg  value
}

// parseOptions reads options anywhere among args. valued lists those that take
// a value, with spaces between; one that ends in ? takes only an attached value.
func parseOptions(args []value, valued string) options { return parse(args, valued, false) }

// leadingOptions is parseOptions for a program whose first operand ends its options.
func leadingOptions(args []value, valued string) options { return parse(args, valued, true) }

func parse(args []value, valued string, leading bool) options {
	var o options
	for i := 0; i < len(args); i++ {
		arg, wantsNext := args[i], false
		switch {
		case arg.text == "--":
			o.given, o.operands = append(o.given, option{name: "--"}), append(o.operands, args[i+1:]...)
			return o
		case strings.HasPrefix(arg.text, "--"):
			name, attached, found := strings.Cut(arg.text, "=")
			o.given = append(o.given, option{name, arg.with(attached)})
			wantsNext = !found && takes(valued, name)
		case len(arg.text) > 1 && arg.text[0] == '-':
			wantsNext = o.addCluster(arg, valued)
		case leading:
			o.operands = args[i:]
			return o
		default:
			o.operands = append(o.operands, arg)
		}
		if wantsNext && i+1 < len(args) {
			i++
			o.given[len(o.given)-1].arg = args[i]
		}
	}
	return o
}

// addCluster reads -abc, and reports whether the next argument is its value.
func (o *options) addCluster(arg value, valued string) (wantsNext bool) {
	if len(arg.text) > 2 {
		o.given = append(o.given, option{name: arg.text}) // some programs spell long options so
		if takes(valued, arg.text) {
			return true
		}
	}
	var seen [256]bool
	for i := 1; i < len(arg.text) && arg.text[i] != ' '; i++ {
		if seen[arg.text[i]] {
			continue
		}
		seen[arg.text[i]] = true
		name, rest := "-"+arg.text[i:i+1], arg.text[i+1:]
		if required := takes(valued, name); required || takes(valued, name+"?") {
			o.given = append(o.given, option{name, arg.with(rest)})
			return required && rest == ""
		}
		o.given = append(o.given, option{name: name})
	}
	return false
}

func takes(valued, given string) bool {
	for name := range strings.SplitSeq(valued, " ") {
		if spells(given, name) {
			return true
		}
	}
	return false
}

// spells reports whether given is the option's name or, for a long one, an abbreviation.
func spells(given, name string) bool {
	return given == name || len(given) > 2 && given[1] == '-' && strings.HasPrefix(name, given)
}

func spellsAny(given string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return spells(given, name) })
}

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(o.given, func(given option) bool { return spellsAny(given.name, names) })
}

// values returns the value of each use of the options.
func (o options) values(names ...string) []value {
	var values []value
	for _, given := range o.given {
		if spellsAny(given.name, names) {
			values = append(values, given.arg)
		}
	}
	return values
}

// last returns the value that the options were last given, or the fallback.
func (o options) last(fallback value, names ...string) value {
	if values := o.values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return fallback
}
