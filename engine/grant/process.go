package grant

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
)

// Run judges starting argv in resolvedCwd with the variables setNames set by the bundle.
func (g *Grant) Run(argv []string, resolvedCwd string, setNames []string) error {
	if g.asked.Shell {
		return nil
	}
	if !slices.ContainsFunc(g.run.values, func(prefix []string) bool { return hasPrefix(argv, prefix) }) {
		return g.run.refuse("run", joinWords(suggestedPrefix(argv)))
	}
	if !fspath.Within(g.place.Project.Root(), resolvedCwd) {
		return Shell.lacking("no permission to run a program outside the project")
	}
	for _, name := range setNames {
		if err := g.Env(name); err != nil {
			return hint.With(&Error{Reason: "no permission to set " + plain.VisibleLine(name)}, "%s", hint.Of(err))
		}
	}
	return nil
}

// Env judges reading or setting a variable.
func (g *Grant) Env(name string) error {
	if !slices.Contains(g.env.values, name) {
		return g.env.refuse("env", name)
	}
	return nil
}

// EnvNames lists the variables that Env allows.
func (g *Grant) EnvNames() []string { return slices.Clone(g.env.values) }

func hasPrefix(argv, prefix []string) bool {
	return len(prefix) > 0 && len(argv) >= len(prefix) && slices.Equal(argv[:len(prefix)], prefix)
}

// suggestedPrefix is the program with what looks like its subcommands.
func suggestedPrefix(argv []string) []string {
	end := min(1, len(argv))
	for end < min(3, len(argv)) && argv[end] != "" && argv[end][0] != '-' &&
		strings.Trim(argv[end], "abcdefghijklmnopqrstuvwxyz-") == "" {
		end++
	}
	return argv[:end]
}

func checkCommand(entry string) error {
	words, err := splitWords(entry)
	if err != nil {
		return err
	}
	for word := range strings.FieldsSeq(entry) {
		if slices.Contains([]string{"*", "**"}, word) {
			return hint.With(errors.New("has a wildcard"), "an entry already allows any further arguments; for any program, use shell: true")
		}
		if slices.Contains([]string{"|", "||", "&&", ";", ">", "<"}, word) && !strings.ContainsAny(entry, `"'`) {
			return hint.With(errors.New("is a shell command line"), "list each program on its own, or use shell: true")
		}
	}
	for _, word := range words {
		if _, err := withSamples(word, "x", projectKey, bundleDirKey); err != nil {
			return err
		}
	}
	return nil
}

func commandCovers(wide, narrow string) bool {
	prefix, _ := splitWords(wide)
	words, _ := splitWords(narrow)
	return hasPrefix(words, prefix)
}

// command splits entry before it fills in values, so that each stays within its word.
func (p Place) command(entry string) ([]string, error) {
	words, err := splitWords(entry)
	for i := 0; err == nil && i < len(words); i++ {
		words[i], err = expand(words[i], p.value)
		words[i] = strings.ReplaceAll(words[i], `\{`, "{")
	}
	return words, err
}

// splitWords splits at spaces, except between single or double quotes.
func splitWords(entry string) ([]string, error) {
	var words []string
	for entry = strings.TrimSpace(entry); entry != ""; entry = strings.TrimSpace(entry) {
		var word strings.Builder
		for entry != "" && entry[0] != ' ' {
			piece, rest := entry[:1], entry[1:]
			if piece == `"` || piece == "'" {
				var closed bool
				if piece, rest, closed = strings.Cut(rest, piece); !closed {
					return nil, hint.With(errors.New("has an unclosed quote"), "close it")
				}
			}
			word.WriteString(piece)
			entry = rest
		}
		words = append(words, word.String())
	}
	return words, nil
}

// joinWords undoes splitWords.
func joinWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, ` "'`) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func checkVariable(entry string) error {
	sample, err := withSamples(entry, "X")
	if err == nil && !isVariable(sample) {
		return hint.With(errors.New("is not a variable's name"), "list each name in full, such as GITHUB_TOKEN")
	}
	return err
}

func (p Place) variable(entry string) (string, error) {
	name, err := expand(entry, p.value)
	if err == nil && !isVariable(name) {
		err = fmt.Errorf("%q is not a variable's name", name)
	}
	return name, err
}

// isVariable allows a leading digit, as in 2FA_CODE. An environment may hold
// such a name for a bundle to read, though proc sets none, since a shell would drop it.
func isVariable(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}
