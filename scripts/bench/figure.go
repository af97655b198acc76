package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A figure is one line of the report.
type figure struct {
	what   string
	unit   string
	target float64 // the most that it should be, or 0
}

// report prints what measure gives. A figure that this system cannot give is no failure.
func (b *bench) report(f figure, measure sampler) error {
	value, err := measure()
	if errors.Is(err, errors.ErrUnsupported) {
		_, err = fmt.Fprintf(b.out, "%-50s not measured on this system\n", f.what)
		return err
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.what, err)
	}
	return b.show(f, value)
}

func (b *bench) show(f figure, value float64) error {
	line := fmt.Sprintf("%-50s %9.2f %-4s", f.what, value, f.unit)
	if f.target > 0 {
		line += fmt.Sprintf(" target %g %s", f.target, f.unit)
		if value > f.target {
			line += "  MISSED"
		}
	}
	_, err := fmt.Fprintln(b.out, strings.TrimSpace(line))
	return err
}

// A sampler measures something once.
type sampler func() (float64, error)

// medians returns the middle of that many samples of each, after one more that warms the
// caches. The samplers take turns, so that a busy moment of the machine falls on all alike.
func medians(runs int, samplers ...sampler) ([]float64, error) {
	samples := make([][]float64, len(samplers))
	for range 1 + runs {
		for i, sample := range samplers {
			value, err := sample()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], value)
		}
	}
	middles := make([]float64, len(samplers))
	for i, taken := range samples {
		middles[i] = slices.Sorted(slices.Values(taken[1:]))[runs/2]
	}
	return middles, nil
}

// median returns a sampler for the middle of that many samples.
func median(runs int, sample sampler) sampler {
	return func() (float64, error) {
		middles, err := medians(runs, sample)
		if err != nil {
			return 0, err
		}
		return middles[0], nil
	}
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
