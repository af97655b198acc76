package main

import (
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 8 MiB instead of 4 before it is first
// collected. A start with bundles allocates just enough for a collection, which frees next to nothing.
// It is not for the interactive terminal, whose first key it was measured to show 10 ms later.
func delayFirstCollection() {
	const usual = 100
	restore := func(percent int) { debug.SetGCPercent(percent) }
	if chosen := debug.SetGCPercent(2 * usual); chosen != usual {
		restore(chosen) // the user has set GOGC
		return
	}
	runtime.AddCleanup(new(*int), restore, usual)
}
