// Command catalogue prints the table that engine/model/catalogue embeds. Its
// argument is the folder of the npm package @earendil-works/pi-ai.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"chi/engine/config"
)

func main() {
	err := errors.New("usage: catalogue PACKAGE-FOLDER")
	if len(os.Args) == 2 {
		err = generate(os.Stdout, os.Args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "catalogue:", err)
		os.Exit(1)
	}
}

// A source is one model as the package describes it.
type source struct {
	ID, Type      string
	Reasoning     bool
	Input         []string
	ContextWindow int
	MaxTokens     int
	// ThinkingLevelMap has null for a level that the model lacks.
	ThinkingLevelMap map[string]*string
	Cost             struct {
		rates
		Tiers []rates
	}
}

type rates struct {
	InputTokensAbove                     int
	Input, Output, CacheRead, CacheWrite float64
}

func generate(out io.Writer, dir string) error {
	var about struct{ Name, Version, License string }
	if err := read(filepath.Join(dir, "package.json"), &about); err != nil {
		return err
	}
	if about.License != "MIT" {
		return fmt.Errorf("the licence of %s is now %q; check that it allows this use", about.Name, about.License)
	}
	lines := []string{
		fmt.Sprintf("# Made by make catalogue from %s %s, under the MIT licence in LICENSE-catalogue. Do not edit.", about.Name, about.Version),
		"# host, model, window, longest answer, input, thinking levels; then prices: above so many tokens, input, output, cached input, cache write",
	}
	files := map[string]string{
		"anthropic": "anthropic", "deepseek": "deepseek", "gemini": "google", "groq": "groq",
		"mistral": "mistral", "openai": "openai", "openrouter": "openrouter", "xai": "xai",
	}
	for _, host := range slices.Sorted(maps.Keys(files)) {
		var byAPI map[string]map[string]source
		if err := read(filepath.Join(dir, "dist", "providers", "data", files[host]+".json"), &byAPI); err != nil {
			return err
		}
		rows := map[string]string{}
		for _, api := range slices.Sorted(maps.Keys(byAPI)) {
			for _, model := range byAPI[api] {
				if model.Type == "chat" && model.ContextWindow > 0 {
					rows[model.ID] = model.row(host)
				}
			}
		}
		if len(rows) == 0 {
			return fmt.Errorf("%s lists no chat model for %s; its format may have changed", about.Name, host)
		}
		lines = append(lines, slices.Sorted(maps.Values(rows))...)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func read(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (s source) row(host string) string {
	fields := []string{host, s.ID, strconv.Itoa(s.window(host)), strconv.Itoa(s.MaxTokens), strings.Join(s.Input, ","), cmp.Or(strings.Join(s.levels(), ","), "-")}
	// A router's price is negative or zero, since it depends on the model that is picked.
	if s.Cost.Input < 0 || s.Cost.Input == 0 && host == "openrouter" && !strings.HasSuffix(s.ID, ":free") {
		return strings.Join(fields, "\t")
	}
	slices.SortFunc(s.Cost.Tiers, func(a, b rates) int { return a.InputTokensAbove - b.InputTokensAbove })
	for _, r := range append([]rates{s.Cost.rates}, s.Cost.Tiers...) {
		// The source has 0 where the cache has no price of its own.
		fields = append(fields, fmt.Sprintf("%d %.6g %.6g %.6g %.6g", r.InputTokensAbove, r.Input, r.Output, cmp.Or(r.CacheRead, r.Input), cmp.Or(r.CacheWrite, r.Input)))
	}
	return strings.Join(fields, "\t")
}

// window is what a request may hold. OpenAI's reasoning models set the longest answer aside from theirs.
func (s source) window(host string) int {
	const leastInput = 272_000
	if (host == "openai" || strings.HasPrefix(s.ID, "openai/")) && s.Reasoning && s.ContextWindow-s.MaxTokens >= leastInput {
		return s.ContextWindow - s.MaxTokens
	}
	return s.ContextWindow
}

func (s source) levels() []string {
	return slices.DeleteFunc(config.ThinkingLevels(), func(level string) bool {
		name, stated := s.ThinkingLevelMap[level]
		return !s.Reasoning || name == nil && (stated || level == "xhigh" || level == "max")
	})
}
