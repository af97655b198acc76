// Package cli is what every subcommand shares: the tree of commands and flags, the
// process and its workspace, exit statuses and output.
package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/engine/hint"
)

// A Command is one node of the command line.
type Command struct {
	Name string
	// Operands is the synopsis of what follows the flags. Each word is one
	// operand: [NAME] is optional, and NAME... takes all that remain.
	Operands string
	Summary  string
	Details  string
	// Setup declares the flags, and returns what runs once they are parsed. It
	// is nil for a command that only groups others.
	Setup       func(*pflag.FlagSet) Action
	Subcommands []Command
	// Hidden keeps a command that only chi runs out of help and hints.
	Hidden bool
}

// An Action runs a command once its flags are parsed.
type Action func(ctx context.Context, p Process, operands []string) error

// execute runs c, which the user reached by the words in path.
func (c Command) execute(ctx context.Context, p Process, path string, args []string) error {
	if len(c.Subcommands) > 0 && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return c.descend(ctx, p, path, args)
	}
	flags, act := c.Declare(path)
	err := flags.Parse(args)
	help, _ := flags.GetBool("help")
	switch {
	case err != nil:
		err = c.explainFlag(err, flags)
	case help:
		c.writeHelp(p.Stdout, path, flags)
		return nil
	case act == nil:
		c.writeHelp(p.Stderr, path, flags)
		return ExitStatus(ExitUsage)
	default:
		if err = c.check(flags); err == nil {
			err = act(ctx, p, flags.Args())
		}
	}
	if _, usage := errors.AsType[usageError](err); usage && hint.Of(err) == "" {
		return hint.With(err, "see %s --help", path)
	}
	return err
}

// Declare returns c's flags and its action, which is nil for a group.
func (c Command) Declare(path string) (flags *pflag.FlagSet, act Action) {
	flags = pflag.NewFlagSet(path, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	if c.Setup != nil {
		act = c.Setup(flags)
	}
	flags.BoolP("help", "h", false, "show this help")
	return flags, act
}

func (c Command) descend(ctx context.Context, p Process, path string, args []string) error {
	if args[0] == "help" {
		return c.execute(ctx, p, path, append(slices.Clone(args[1:]), "--help"))
	}
	var names []string
	for _, sub := range c.Subcommands {
		if sub.Name == args[0] {
			return sub.execute(ctx, p, path+" "+sub.Name, args[1:])
		}
		if !sub.Hidden {
			names = append(names, sub.Name)
		}
	}
	err := Usagef("unknown command %q", args[0])
	if c.Setup != nil {
		return hint.With(err, "the nearest is %s %s; a prompt goes after -p; see %[1]s --help", path, hint.Nearest(args[0], names))
	}
	return hint.With(err, "the nearest is %s %s", path, hint.Nearest(args[0], names))
}

// check refuses empty values, and the wrong number of operands.
func (c Command) check(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if strings.TrimSpace(flag.Value.String()) == "" {
			err = Usagef("--%s needs a value", flag.Name)
		}
	})
	wanted, given := strings.Fields(c.Operands), flags.Args()
	switch {
	case len(given) < len(wanted) && !strings.HasPrefix(wanted[len(given)], "["):
		return Usagef("%s is missing", strings.TrimSuffix(wanted[len(given)], "..."))
	case strings.Contains(c.Operands, "..."):
	case len(given) > len(wanted):
		return Usagef("unexpected argument %q", given[len(wanted)])
	case slices.Contains(given, ""):
		return Usagef("%s is empty", strings.Trim(wanted[slices.Index(given, "")], "[]"))
	}
	return err
}

func (c Command) explainFlag(err error, flags *pflag.FlagSet) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if ok && flags.NArg() > 0 && strings.HasSuffix(c.Operands, "COMMAND...") {
		return hint.With(usageError{err}, "put -- before the command, so that its flags are not taken for chi's")
	}
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return usageError{err}
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return hint.With(usageError{err}, "the nearest is --%s; see %s --help", hint.Nearest(unknown.GetSpecifiedName(), names), flags.Name())
}
