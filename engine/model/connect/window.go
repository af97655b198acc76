package connect

import (
	"cmp"
	"strings"

	"chi/engine/config"
	"chi/engine/model/anthropic"
	"chi/engine/model/catalogue"
)

// assumedWindow returns a model's window until its server states one, or 0.
// Through a gateway, the best-known hosted models go by their names. An open
// model has no window of its own: that is a setting of its server.
func assumedWindow(host config.Host, id string) int {
	if host.IsSelfHosted() {
		return 0
	}
	return cmp.Or(catalogue.Find(host.Kind, id).Window, catalogue.Find(config.OpenAIHost, strings.TrimPrefix(id, "openai/")).Window, familyWindow(Key(id)))
}

func familyWindow(key string) int {
	is := func(family string) bool { return strings.HasPrefix(key+"-", family+"-") }
	switch {
	case is("gpt-4o"), is("gpt-5") && strings.Contains(key, "-chat"):
		return 128_000
	case is("gpt-4-1"):
		return 1_000_000
	case is("gpt-5"), is("gpt-6"):
		return 272_000 // the least in the family: 400,000, of which 128,000 are for the answer
	case is("o3"), is("o4"):
		return 200_000
	}
	return anthropic.Window(key)
}
