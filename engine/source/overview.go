package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"chi/engine/command"
)

// Command returns /context.
func (w *Watcher) Command() command.Command {
	return command.Anytime("context", "List the attached context.", func(context.Context, string) (string, error) {
		var lines []string
		for _, attached := range w.List() {
			line := fmt.Sprintf("%s (%s): %s", attached.Name, attached.Scope(), attached.Condition(w.options.Now()))
			if attached.Why != "" {
				line += " · " + attached.Why
			}
			lines = append(lines, line)
		}
		return cmp.Or(strings.Join(lines, "\n"), "No context is attached. chi context add attaches a command, a URL or pushed text."), nil
	})
}
