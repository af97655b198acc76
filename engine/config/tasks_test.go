package config

import (
	"strings"
	"testing"
)

func TestAnInvalidTaskSettingWarnsAndKeepsItsDefault(t *testing.T) {
	t.Parallel()
	for text, warning := range map[string]string{
		"{max_live: 0}":      "max_live: want a whole number from 1 to 1000; using 32",
		"{output_mb: lots}":  "output_mb: want a whole number from 1 to 1048576; using 20",
		"{keep_days: -1}":    "using 7",
		"{keep_days: 0.5}":   "using 7",
		"{keep_days: [1]}":   "using 7",
		"{max_alive: 3}":     `the nearest known one is "max_live"`,
		"[max_live, output]": "using the defaults",
	} {
		config, err := load(t, "tasks: "+text)
		if err != nil || config.Tasks != Default().Tasks || len(config.Warnings) != 1 || !strings.Contains(config.Warnings[0].Error(), warning) {
			t.Errorf("%s gave %+v, %v, %v", text, config.Tasks, config.Warnings, err)
		}
	}
	config, err := load(t, "tasks: {max_live: 100, output_mb: no, keep_days: 1}")
	if want := (Tasks{MaxLive: 100, OutputMB: 20, KeepDays: 1}); err != nil || config.Tasks != want {
		t.Errorf("got %+v, %v", config.Tasks, err)
	}
}
