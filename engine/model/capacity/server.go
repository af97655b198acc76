package capacity

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"chi/engine/config"
	"chi/engine/model/remote"
)

// A source is one way in which servers state the windows of their models.
type source struct {
	kind string
	ask  func(ctx context.Context, client *remote.Client, id string) map[string]int
}

// sources returns the ways that may work for a host, beside its list of models.
// A server on plain HTTP that config.yml defines could be any of the programs.
func sources(host config.Host) []source {
	var likely []source
	for _, s := range []source{{config.OllamaHost, askOllama}, {config.LlamaCppHost, askLlamaCpp}, {config.LMStudioHost, askLMStudio}} {
		if host.Kind == s.kind || !host.IsSelfHosted() && strings.HasPrefix(host.URL, "http://") {
			likely = append(likely, s)
		}
	}
	return likely
}

// Loaded returns the windows of the models that a server has in memory, by id.
func Loaded(ctx context.Context, client *remote.Client, host config.Host, id string) (windows map[string]int, kind string) {
	for _, s := range sources(host) {
		if windows = s.ask(ctx, client, id); len(windows) > 0 {
			return windows, s.kind
		}
	}
	return nil, ""
}

// ask returns the window that the server states for a model, or 0, and the kind of server that it is.
func ask(ctx context.Context, client *remote.Client, host config.Host, id string) (tokens int, kind string) {
	client, done := client.Aside()
	defer done()
	if windows, kind := Loaded(ctx, client, host, id); kind != "" {
		return windows[strings.ToLower(id)], kind
	}
	if host.API == config.Anthropic { // the list lacks aliases
		var one remote.Listed
		if client.Get(ctx, "models/"+id, nil, &one) == nil {
			return one.Window, host.Kind
		}
	}
	listed, _ := client.Models(ctx) // a server need not say
	for _, entry := range listed {
		if entry.ID == id {
			return entry.Window, host.Kind
		}
	}
	return 0, host.Kind
}

func put(windows map[string]int, id string, tokens any) {
	if count := remote.Count(tokens); count > 0 {
		windows[strings.ToLower(id)] = count
	}
}

func askOllama(ctx context.Context, client *remote.Client, _ string) map[string]int {
	var running struct {
		Models []struct {
			Name, Model string
			Window      any `json:"context_length"`
		}
	}
	windows := map[string]int{}
	if client.Get(ctx, "../api/ps", nil, &running) == nil {
		for _, loaded := range running.Models {
			name := cmp.Or(loaded.Name, loaded.Model)
			put(windows, name, loaded.Window)
			put(windows, strings.TrimSuffix(name, ":latest"), loaded.Window)
		}
	}
	return windows
}

// askLlamaCpp names the model for a server that routes to several. Any other has one, by whatever name.
func askLlamaCpp(ctx context.Context, client *remote.Client, id string) map[string]int {
	var props struct {
		Slot struct {
			Window any `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	windows := map[string]int{}
	if client.Get(ctx, "../props", url.Values{"model": {id}, "autoload": {"false"}}, &props) == nil {
		put(windows, id, props.Slot.Window)
	}
	return windows
}

// askLMStudio reads what each model was loaded with, which is often far less than it could take.
func askLMStudio(ctx context.Context, client *remote.Client, _ string) map[string]int {
	var list struct {
		Models []struct {
			Key       string
			Instances []struct {
				ID     string
				Config struct {
					Window any `json:"context_length"`
				}
			} `json:"loaded_instances"`
		}
	}
	windows := map[string]int{}
	if client.Get(ctx, "../api/v1/models", nil, &list) == nil {
		for _, entry := range list.Models {
			if len(entry.Instances) > 0 {
				put(windows, entry.Key, entry.Instances[0].Config.Window)
			}
			for _, instance := range entry.Instances {
				put(windows, instance.ID, instance.Config.Window)
			}
		}
	}
	return windows
}

// remedy tells the user how to give a kind of server a larger window.
func remedy(kind string) string {
	const enough = "32768"
	switch kind {
	case config.OllamaHost:
		return "restart Ollama with OLLAMA_CONTEXT_LENGTH=" + enough + " or more, or raise the model's num_ctx"
	case config.LlamaCppHost:
		return "restart llama.cpp with --ctx-size " + enough + " or more; its --parallel slots may share that"
	case config.LMStudioHost:
		return "load the model in LM Studio with a Context Length of " + enough + " or more"
	case config.VLLMHost:
		return "restart vLLM with --max-model-len " + enough + " or more"
	}
	return "raise the server's context setting: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, Context Length in LM Studio, --max-model-len for vLLM"
}
