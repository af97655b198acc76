package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
)

func verdict(b *bench) error {
	return b.report(figure{"a verdict on an ordinary line", "ms", 0.2}, func() (float64, error) {
		return b.goBenchmark("chi/engine/guard", "^BenchmarkVerdict$/^ordinary$")
	})
}

func gitWatch(b *bench) error {
	return b.report(figure{"the check of git's hooks around a command", "ms", 0.2}, func() (float64, error) {
		return b.goBenchmark("chi/engine/gitwatch", "^BenchmarkCommand$/^next$")
	})
}

func masking(b *bench) error {
	return b.report(figure{"masking 20 secrets in a result of 10 KiB", "ms", 0.2}, func() (float64, error) {
		return b.goBenchmark("chi/engine/secret", "^BenchmarkScreening$")
	})
}

// goBenchmark runs one Go benchmark of this checkout, and returns its milliseconds per operation.
func (b *bench) goBenchmark(pkg, pattern string) (float64, error) {
	output, err := exec.CommandContext(b.ctx, "go", "test", "-run=^$", "-bench="+pattern, pkg).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("go test: %w\n%s", err, output)
	}
	found := regexp.MustCompile(`([\d.]+) ns/op`).FindAllSubmatch(output, -1)
	if len(found) != 1 {
		return 0, fmt.Errorf("%s matches %d benchmarks in %s, want one", pattern, len(found), pkg)
	}
	nanos, err := strconv.ParseFloat(string(found[0][1]), 64)
	return nanos / 1e6, err
}

func scriptHost(b *bench) error {
	if err := b.report(figure{"a script host's globals", "ms", 1}, func() (float64, error) {
		return b.goBenchmark("chi/engine/script/host", "^BenchmarkPrepare$")
	}); err != nil {
		return err
	}
	return b.report(figure{"matchAll with 20,000 matches in non-ASCII text", "ms", 150}, func() (float64, error) {
		return b.goBenchmark("chi/engine/script/host", "^BenchmarkMatchAll$")
	})
}
