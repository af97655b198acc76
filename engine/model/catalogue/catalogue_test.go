package catalogue

import (
	"math"
	"slices"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/model"
)

func TestEveryRowIsSound(t *testing.T) {
	t.Parallel()
	rows := 0
	for name, host := range config.Default().Hosts {
		ids := IDs(host)
		if rows += len(ids); (len(ids) == 0) != host.IsSelfHosted() {
			t.Errorf("%s has %d models", name, len(ids))
		}
		for _, id := range ids {
			entry := Lookup(name, host, id)
			unknown := slices.ContainsFunc(entry.Thinking, func(level string) bool { return !slices.Contains(config.ThinkingLevels(), level) })
			if entry.Window < 2048 || entry.Input[0] != "text" || unknown || entry.Price != nil && min(entry.Price.Input, entry.Price.Output) < 0 {
				t.Errorf("%+v", entry)
			}
		}
	}
	if want := strings.Count(table, "\n") - 2; rows != want {
		t.Errorf("%d of %d rows belong to a host", rows, want)
	}
}

func TestCostOfCacheAndLongPrompts(t *testing.T) {
	t.Parallel()
	price := parse([]string{"1000000", "8000", "text", "-", "0 2 10 0.2 2.5", "200000 4 15 0.4 5"}).Price
	for usage, want := range map[model.Usage]float64{
		{Prompt: 200_000, Cached: 100_000, CacheWritten: 40_000, Completion: 1000}: 0.12 + 0.02 + 0.1 + 0.01,
		{Prompt: 300_000, Cached: 100_000, CacheWritten: 40_000, Completion: 1000}: 0.64 + 0.04 + 0.2 + 0.015,
	} {
		if got := price.Cost(usage); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

func TestConfigWinsKeyByKey(t *testing.T) {
	t.Parallel()
	host := config.Default().Hosts["openai"]
	ids := IDs(host)
	host.Models = map[string]config.ModelInfo{ids[0]: {Context: 9000}, ids[1]: {Price: &config.Price{Input: 7}}}
	if got := Lookup("openai", host, ids[0]); got.Window != 9000 || got.Price == nil {
		t.Errorf("with a window: %+v", got)
	}
	if got := Lookup("openai", host, ids[1]); got.Window == 0 || got.Price.Input != 7 || got.Price.CachedInput != 7 || got.Price.Tiers != nil {
		t.Errorf("with a price: %+v", got)
	}
	if Find("openai", ids[0]+"-2026-01-31").Window == 0 || Find("ollama", ids[0]).Window != 0 || Find("openai", ids[0][:3]).Window != 0 {
		t.Error("a snapshot goes by its model; another host's model, or part of a name, by none")
	}
}

func TestTiersInConfig(t *testing.T) {
	t.Parallel()
	price := &config.Price{Input: 2, Output: 10, Tiers: []config.Price{{Above: 1_000_000, Input: 10, Output: 20}}}
	host := config.Host{API: config.Anthropic, Models: map[string]config.ModelInfo{"m": {Price: price}}}
	for usage, want := range map[model.Usage]float64{{Prompt: 1_000_000}: 2, {Prompt: 2_000_000, Cached: 1_000_000}: 11} {
		if got := Lookup("h", host, "m").Price.Cost(usage); got != want {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

// A name that the table lacks is the slowest to look up.
func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		Find("openrouter", "no/such-model")
	}
}
