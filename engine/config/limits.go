package config

import (
	"cmp"
	"time"

	"chi/engine/yamlfile"
)

// Limits bound what one bundle may use.
type Limits struct {
	MemoryMB  int    `yaml:"memory_mb"`
	Load      Millis `yaml:"load_ms"`
	Hook      Millis `yaml:"hook_ms"`     // also bounds a timer's callback
	Provider  Millis `yaml:"provider_ms"` // also bounds a context source's command
	Tool      Millis `yaml:"tool_ms"`     // also bounds a command
	SourceMB  int    `yaml:"source_mb"`
	MessageMB int    `yaml:"message_mb"`
}

// Millis is a span of time as config.yml and scripts give it.
type Millis int

// MaxMillis is the longest span that can be given: about 24 days, as for setTimeout.
const MaxMillis = 1<<31 - 1

// Duration converts m, holding it to MaxMillis.
func (m Millis) Duration() time.Duration { return time.Duration(min(m, MaxMillis)) * time.Millisecond }

func defaultLimits() Limits {
	return Limits{MemoryMB: 256, Load: 5_000, Hook: 10_000, Provider: 60_000, Tool: 120_000, SourceMB: 8, MessageMB: 32}
}

func (l Limits) check(at yamlfile.Value) error {
	return cmp.Or(
		between(at.Get("memory_mb"), l.MemoryMB, 16, 1<<20),
		between(at.Get("load_ms"), int(l.Load), 1, MaxMillis),
		between(at.Get("hook_ms"), int(l.Hook), 1, MaxMillis),
		between(at.Get("provider_ms"), int(l.Provider), 1, MaxMillis),
		between(at.Get("tool_ms"), int(l.Tool), 1, MaxMillis),
		between(at.Get("source_mb"), l.SourceMB, 1, 1024),
		between(at.Get("message_mb"), l.MessageMB, 1, 1024),
	)
}
