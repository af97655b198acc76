package main

import "cmp"

// confinement measures what the sandbox adds. A step's share includes starting its helper.
func confinement(b *bench) error {
	step := func(mode string) sampler { return b.stepTime(shellStep("execute"), "--sandbox", mode, "-p", "go") }
	turn := func(mode string) sampler { return b.wallTime("--sandbox", mode, "-p", "hi") }
	return cmp.Or(
		b.report(figure{"the sandbox adds to an execute step of true", "ms", 1}, excess(stepRuns, step("on"), step("off"))),
		b.report(figure{"the sandbox adds to a turn with no command", "ms", 0}, excess(timedRuns, turn("on"), turn("off"))),
	)
}

// excess samples by how much one median exceeds the other.
func excess(runs int, with, without sampler) sampler {
	return func() (float64, error) {
		middles, err := medians(runs, with, without)
		if err != nil {
			return 0, err
		}
		return middles[0] - middles[1], nil
	}
}
