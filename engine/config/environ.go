package config

import (
	"slices"
	"strings"
)

// Environ is a process environment, as NAME=VALUE entries.
type Environ []string

// Lookup returns a variable's value. The last entry wins, as it does for exec.
func (e Environ) Lookup(name string) (value string, found bool) {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Environ) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}
