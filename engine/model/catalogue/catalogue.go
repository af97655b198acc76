// Package catalogue knows the windows, prices and abilities of hosted models.
// The table is searched where it lies in the binary, so it costs nothing until it is asked.
package catalogue

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"

	"chi/engine/config"
	"chi/engine/model"
)

//go:embed models.tsv
var table string

// An Entry is what is known of one model. Its JSON form is that of chi models --json.
type Entry struct {
	// Name is HOST:MODEL.
	Name string `json:"name"`
	// Window and MaxTokens, the longest answer, are 0 if unknown.
	Window    int `json:"context,omitempty"`
	MaxTokens int `json:"max_tokens,omitempty"`
	// Input lists text and image. It is nil for a model that the table lacks.
	Input []string `json:"input,omitempty"`
	// Thinking lists the levels that the model has, lowest first. It is nil if they are unknown.
	Thinking []string `json:"thinking,omitzero"`
	// Price is nil if it is unknown.
	Price *Price `json:"price,omitempty"`
}

// A Price is in USD per million tokens.
type Price struct {
	// Above is the length of prompt past which a tier applies, to the whole request.
	Above       int     `json:"above,omitempty"`
	Input       float64 `json:"input"`
	Output      float64 `json:"output"`
	CachedInput float64 `json:"cached_input"`
	CacheWrite  float64 `json:"cache_write"`
	// Tiers are in rising order.
	Tiers []Price `json:"tiers,omitempty"`
}

// Cost returns the USD that one request comes to.
func (p Price) Cost(usage model.Usage) float64 {
	for _, tier := range p.Tiers {
		if usage.Prompt > tier.Above {
			p = tier
		}
	}
	return (float64(usage.Prompt-usage.Cached-usage.CacheWritten)*p.Input + float64(usage.Cached)*p.CachedInput +
		float64(usage.CacheWritten)*p.CacheWrite + float64(usage.Completion)*p.Output) / 1e6
}

// Lookup returns the table's entry for a host's model, with what config.yml says laid over it.
func Lookup(hostName string, host config.Host, id string) Entry {
	entry, stated := Find(host.Kind, id), host.Models[id]
	entry.Name = hostName + ":" + id
	entry.Window, entry.MaxTokens = cmp.Or(stated.Context, entry.Window), cmp.Or(stated.MaxTokens, entry.MaxTokens)
	if stated.Price != nil {
		entry.Price = new(complete(*stated.Price, host.API))
		for _, tier := range stated.Price.Tiers {
			entry.Price.Tiers = append(entry.Price.Tiers, complete(tier, host.API))
		}
	}
	return entry
}

// complete gives a price, without its tiers, the cache rates that are usual for the API where it has none.
func complete(price config.Price, api string) Price {
	read, write := price.Input, price.Input
	if api == config.Anthropic {
		read, write = price.Input/10, price.Input*1.25
	}
	return Price{Above: price.Above, Input: price.Input, Output: price.Output, CachedInput: *cmp.Or(price.CachedInput, &read), CacheWrite: *cmp.Or(price.CacheWrite, &write)}
}

// Find returns the table's entry, without a name, for a built-in host's model, or else the zero Entry.
func Find(kind, id string) Entry {
	if kind == "" || strings.ContainsAny(id, "\t\n") {
		return Entry{}
	}
	for _, name := range []string{id, undated(id)} {
		if _, rest, found := strings.Cut(table, "\n"+kind+"\t"+name+"\t"); found {
			row, _, _ := strings.Cut(rest, "\n")
			return parse(strings.Split(row, "\t"))
		}
	}
	return Entry{}
}

// undated takes the date off a snapshot's name, such as gpt-5.1-2025-11-13.
func undated(id string) string {
	const date = "-2006-01-02"
	if start := len(id) - len(date); start > 0 && strings.HasPrefix(id[start:], "-20") && strings.Trim(id[start:], "-0123456789") == "" {
		return id[:start]
	}
	return id
}

// IDs lists the models that the table or config.yml has for a host, sorted.
func IDs(host config.Host) []string {
	ids := slices.Collect(maps.Keys(host.Models))
	for line := range strings.Lines(table) {
		if rest, found := strings.CutPrefix(line, host.Kind+"\t"); found {
			id, _, _ := strings.Cut(rest, "\t")
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// parse reads the fields after the model's name. A test checks every row of the table.
func parse(fields []string) Entry {
	number := func(text string) float64 {
		value, _ := strconv.ParseFloat(text, 64)
		return value
	}
	entry := Entry{Window: int(number(fields[0])), MaxTokens: int(number(fields[1])), Input: strings.Split(fields[2], ","), Thinking: []string{}}
	if fields[3] != "-" {
		entry.Thinking = strings.Split(fields[3], ",")
	}
	for _, field := range fields[4:] {
		rates := strings.Fields(field)
		price := Price{Above: int(number(rates[0])), Input: number(rates[1]), Output: number(rates[2]), CachedInput: number(rates[3]), CacheWrite: number(rates[4])}
		if entry.Price == nil {
			entry.Price = &price
		} else {
			entry.Price.Tiers = append(entry.Price.Tiers, price)
		}
	}
	return entry
}
