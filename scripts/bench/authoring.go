package main

import "cmp"

// authoring times the commands that an author runs after each edit.
func authoring(b *bench) error {
	if _, err := b.run("bundle", "new", "fresh"); err != nil {
		return err
	}
	timed := func(command string) error {
		return b.report(figure{"chi bundle " + command + " of a new bundle", "ms", 100}, median(timedRuns, b.wallTime("bundle", command, "fresh")))
	}
	return cmp.Or(timed("check"), timed("test"))
}
