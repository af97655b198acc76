package main

import (
	"cmp"
	"fmt"
	"strings"

	"chi/engine/model/modeltest"
)

const (
	stepsPerTurn = 100
	stepRuns     = 5
)

func steps(b *bench) error {
	read := func() (float64, error) { return b.stepTime("read", `{"path":"a.txt"}`) }
	execute := func() (float64, error) { return b.stepTime("execute", `{"command":"true"}`) }
	return cmp.Or(
		b.write("work/a.txt", strings.Repeat("a line of about forty characters in all\n", 25)),
		b.report(figure{"a read step", "ms", 1.5}, read),
		b.report(figure{"an execute step of true", "ms", 4}, execute),
		b.installSmallBundles(),
		b.report(figure{"a read step, ten bundles", "ms", 1.5}, read),
	)
}

// stepTime returns chi's own time from a tool call to the request with its
// result, in milliseconds: the mean over a long turn, and the median of such turns.
func (b *bench) stepTime(tool, args string) (float64, error) {
	return median(stepRuns, func() (float64, error) {
		left := stepsPerTurn
		b.server.play(func(request modeltest.Request) modeltest.Reply {
			if left--; left < 0 {
				return sayDone(request)
			}
			return modeltest.Call(tool, args)
		})
		events, err := b.run("--json", "-p", "go")
		if succeeded := strings.Count(events, `"status":"ok","duration_ms"`); err == nil && succeeded != stepsPerTurn {
			err = fmt.Errorf("only %d of %d calls succeeded", succeeded, stepsPerTurn)
		}
		return millis(b.server.clientTime()) / stepsPerTurn, err
	})
}
