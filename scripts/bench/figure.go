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
func (b *bench) report(f figure, measure func() (float64, error)) error {
	value, err := measure()
	if errors.Is(err, errors.ErrUnsupported) {
		_, err = fmt.Fprintf(b.out, "%-50s not measured on this system\n", f.what)
		return err
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.what, err)
	}
	line := fmt.Sprintf("%-50s %9.2f %-4s", f.what, value, f.unit)
	if f.target > 0 {
		line += fmt.Sprintf(" target %g %s", f.target, f.unit)
		if value > f.target {
			line += "  MISSED"
		}
	}
	_, err = fmt.Fprintln(b.out, strings.TrimSpace(line))
	return err
}

// median returns the middle of that many samples, after one more that warms the caches.
func median(runs int, sample func() (float64, error)) (float64, error) {
	samples := make([]float64, 1+runs)
	for i := range samples {
		var err error
		if samples[i], err = sample(); err != nil {
			return 0, err
		}
	}
	return slices.Sorted(slices.Values(samples[1:]))[runs/2], nil
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
