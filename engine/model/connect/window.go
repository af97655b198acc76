package connect

import (
	"strings"

	"chi/engine/model/anthropic"
)

// knownWindow returns how many tokens a well-known hosted model reads, by its
// key, or 0. An open model has none: its window is a setting of its server.
func knownWindow(key string) int {
	is := func(family string) bool { return strings.HasPrefix(key+"-", family+"-") }
	switch {
	case is("gpt-4o"), is("gpt-5") && strings.Contains(key, "-chat"):
		return 128_000
	case is("gpt-4-1"):
		return 1_000_000
	case is("gpt-5"):
		return 272_000 // the least in the family: 400,000, of which 128,000 are for the answer
	case is("o3"), is("o4"):
		return 200_000
	}
	return anthropic.Window(key)
}
