package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

func (c command) writeHelp(w io.Writer, path string, flags *pflag.FlagSet) {
	fmt.Fprintf(w, "%s\n\nUsage:\n", c.summary)
	if c.setup != nil {
		fmt.Fprintf(w, "  %s\n", strings.TrimSpace(path+" [flags] "+c.operands))
	}
	if len(c.subcommands) > 0 {
		fmt.Fprintf(w, "  %s COMMAND\n\nCommands:\n", path)
		table := newTable(w)
		for _, sub := range c.subcommands {
			if !sub.hidden {
				fmt.Fprintf(table, "  %s\t%s\n", sub.name, sub.summary)
			}
		}
		_ = table.Flush()
	}
	writeFlags(w, flags)
	if c.details != "" {
		fmt.Fprintf(w, "\n%s\n", c.details)
	}
}

// writeFlags stands in for pflag's list, which spells every switch as --json[=true|false].
func writeFlags(w io.Writer, flags *pflag.FlagSet) {
	fmt.Fprint(w, "\nFlags:\n")
	table := newTable(w)
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names := "    --" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", --" + flag.Name
		}
		value, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal == "" {
			names += " " + value
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(table, "  %s\t%s\n", names, usage)
	})
	_ = table.Flush()
}
