package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"chi/engine/hint"
)

// A command is one node of the command line.
type command struct {
	name string
	// operands is the synopsis of what follows the flags. Each word is one
	// operand: [NAME] is optional, and NAME... takes all that remain.
	operands string
	summary  string
	details  string
	// setup declares the flags, and returns what runs once they are parsed. It
	// is nil for a command that only groups others.
	setup       func(*pflag.FlagSet) action
	subcommands []command
	// hidden keeps a command that only chi runs out of help and hints.
	hidden bool
}

type action func(ctx context.Context, p process, operands []string) error

func rootCommand() command {
	return command{
		name:    "chi",
		summary: "chi is a coding agent, extended by sandboxed bundles of JavaScript.",
		details: promptDetails,
		setup:   setupPrompt,
		subcommands: []command{
			scratchCommand(), sessionsCommand(), sendCommand(), answerCommand(), tasksCommand(), contextCommand(),
			bundleCommand(), mcpCommand(), guardrailsCommand(), workerCommand(),
			initCommand(), doctorCommand(), completionCommand(), completeCommand(),
		},
	}
}

// execute runs c, which the user reached by the words in path.
func (c command) execute(ctx context.Context, p process, path string, args []string) error {
	if len(c.subcommands) > 0 && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return c.descend(ctx, p, path, args)
	}
	flags, act := c.declare(path)
	err := flags.Parse(args)
	help, _ := flags.GetBool("help")
	switch {
	case err != nil:
		err = c.explainFlag(err, flags)
	case help:
		c.writeHelp(p.stdout, path, flags)
		return nil
	case act == nil:
		c.writeHelp(p.stderr, path, flags)
		return exitStatus(exitUsage)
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

// declare returns c's flags and its action, which is nil for a group.
func (c command) declare(path string) (flags *pflag.FlagSet, act action) {
	flags = pflag.NewFlagSet(path, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	if c.setup != nil {
		act = c.setup(flags)
	}
	flags.BoolP("help", "h", false, "show this help")
	return flags, act
}

func (c command) descend(ctx context.Context, p process, path string, args []string) error {
	if args[0] == "help" {
		return c.execute(ctx, p, path, append(slices.Clone(args[1:]), "--help"))
	}
	var names []string
	for _, sub := range c.subcommands {
		if sub.name == args[0] {
			return sub.execute(ctx, p, path+" "+sub.name, args[1:])
		}
		if !sub.hidden {
			names = append(names, sub.name)
		}
	}
	err := usagef("unknown command %q", args[0])
	if c.setup != nil {
		return hint.With(err, "the nearest is %s %s; a prompt goes after -p; see %[1]s --help", path, hint.Nearest(args[0], names))
	}
	return hint.With(err, "the nearest is %s %s", path, hint.Nearest(args[0], names))
}

// check refuses empty values, and the wrong number of operands.
func (c command) check(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if strings.TrimSpace(flag.Value.String()) == "" {
			err = usagef("--%s needs a value", flag.Name)
		}
	})
	wanted, given := strings.Fields(c.operands), flags.Args()
	switch {
	case len(given) < len(wanted) && !strings.HasPrefix(wanted[len(given)], "["):
		return usagef("%s is missing", strings.TrimSuffix(wanted[len(given)], "..."))
	case strings.Contains(c.operands, "..."):
	case len(given) > len(wanted):
		return usagef("unexpected argument %q", given[len(wanted)])
	case slices.Contains(given, ""):
		return usagef("%s is empty", strings.Trim(wanted[slices.Index(given, "")], "[]"))
	}
	return err
}

func (c command) explainFlag(err error, flags *pflag.FlagSet) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if ok && flags.NArg() > 0 && strings.HasSuffix(c.operands, "COMMAND...") {
		return hint.With(usageError{err}, "put -- before the command, so that its flags are not taken for chi's")
	}
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return usageError{err}
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return hint.With(usageError{err}, "the nearest is --%s; see %s --help", hint.Nearest(unknown.GetSpecifiedName(), names), flags.Name())
}
