// Package completion holds the shells' side of completion. The scripts know no
// command or flag: they ask chi, by
//
//	chi __complete -- WORD...
//
// with the words after chi, up to and including the one at the cursor. The
// answer's first line says what the shell adds itself: files, folders or
// nothing. Each further line is a whole word, a tab and a description.
//
// Installed scripts outlive a binary, so that exchange must not change.
package completion

import "embed"

//go:embed chi.bash chi.zsh chi.fish
var scripts embed.FS

// Shells lists the shells that have a script.
func Shells() []string { return []string{"bash", "zsh", "fish"} }

// Script returns the script for shell, or nil if there is none.
func Script(shell string) []byte {
	script, _ := scripts.ReadFile("chi." + shell)
	return script
}
