package config

import (
	"cmp"
	"path/filepath"
	"time"

	"chi/engine/yamlfile"
)

// Checkpoints bound what is kept for undo, in all sessions together.
type Checkpoints struct {
	KeepDays int `yaml:"keep_days"`
	MaxMB    int `yaml:"max_mb"`
}

func defaultCheckpoints() Checkpoints { return Checkpoints{KeepDays: 30, MaxMB: 4096} }

// Keep is how long a checkpoint is kept.
func (c Checkpoints) Keep() time.Duration { return time.Duration(c.KeepDays) * 24 * time.Hour }

// MaxBytes is MaxMB in bytes.
func (c Checkpoints) MaxBytes() int64 { return int64(c.MaxMB) << 20 }

func (c Checkpoints) check(at yamlfile.Value) error {
	return cmp.Or(between(at.Get("keep_days"), c.KeepDays, 1, 36_500), between(at.Get("max_mb"), c.MaxMB, 1, 1<<24))
}

// Checkpoints holds the copies of projects that their sessions' checkpoints share.
func (d Dirs) Checkpoints() string { return filepath.Join(d.State, "checkpoints") }
