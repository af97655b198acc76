package engine

import (
	"fmt"
	"slices"
	"strings"

	"chi/engine/hint"
)

// commandRemedy is the hint for a command that is not among the known ones. A
// shipped bundle's description names its commands, so none has to run to be found.
func (s *Session) commandRemedy(name string, known []string) string {
	nearest := hint.Nearest(name, known)
	if s.options.NoScripts {
		return fmt.Sprintf("bundles' commands are off under --no-bundles; the nearest of chi's own is /%s", nearest)
	}
	available, _ := s.options.Registry.Available() // without them, the nearest will do
	for _, manifest := range available {
		words := strings.FieldsFunc(manifest.Description, func(r rune) bool { return strings.ContainsRune(" (),", r) })
		if slices.Contains(words, "/"+name) {
			return fmt.Sprintf("it comes with the %s bundle; run chi bundle install %[1]s, and then /reload in a session that is open", manifest.Name)
		}
	}
	return fmt.Sprintf("the nearest is /%s; to send this as a prompt, put a space before it", nearest)
}
