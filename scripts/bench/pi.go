package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// piExtension does what smallPlugin does.
const piExtension = `export default function (pi) {
  pi.registerTool({
    name: "count_%d",
    label: "Count",
    description: "Count the words in a text.",
    parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    execute: async (_, { text }) => ({ content: [{ type: "text", text: String(text.split(/\s+/).filter(Boolean).length) }], details: {} }),
  });
  pi.on("tool_call", (event) => {
    if (event.input.command?.includes("prod")) return { block: true, reason: "this touches production" };
  });
}
`

// piRuns is fewer than timedRuns, since each takes a second or two.
const piRuns = 15

// A rival is one of the two programs, with what it calls things.
type rival struct {
	*bench
	prompt []string
	shell  string
	// processes is how many it runs as with the extensions.
	processes int
}

// besidePi measures both programs in turn, with one HOME and one server. $BENCH_PI
// is pi's executable, and $BENCH_NODE the node that runs it.
func besidePi(b *bench) error {
	program, node := os.Getenv("BENCH_PI"), os.Getenv("BENCH_NODE")
	if program == "" || node == "" {
		_, err := fmt.Fprintln(b.out, "beside pi: not measured; make bench-pi installs pi and runs it")
		return err
	}
	theirs := *b
	theirs.program = program
	theirs.env = []string{"PATH=" + filepath.Dir(node) + ":/usr/local/bin:/usr/bin:/bin", "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1"}
	c := comparison{
		chi: rival{b, []string{"-p", "hi"}, "execute", 1 + smallBundles},
		pi:  rival{&theirs, []string{"--provider", "mock", "--model", "m", "-p", "hi"}, "bash", 1},
	}
	models := `{"providers": {"mock": {"baseUrl": "` + b.server.URL + `/v1", "api": "openai-completions", "apiKey": "none", "models": [{"id": "m"}]}}}`
	if err := errors.Join(b.write("home/.pi/agent/models.json", models), b.write("work/a.txt", sampleText())); err != nil {
		return err
	}
	turn := func(r rival) sampler { return r.wallTime(r.prompt...) }
	read := func(r rival) sampler { return r.stepTime(readStep(), r.prompt...) }
	return cmp.Or(
		c.compare("a turn", "ms", 25, piRuns, turn),
		c.compare("a turn: peak RSS", "MiB", 4, memoryRuns, func(r rival) sampler { return r.peakRSS(r.prompt...) }),
		c.compare("a read step", "ms", 3, stepRuns, read),
		c.compare("a shell step", "ms", 3, stepRuns, func(r rival) sampler { return r.stepTime(shellStep(r.shell), r.prompt...) }),
		c.compare("the first request", "KB", 0, 1, func(r rival) sampler { return r.requestSize(r.prompt...) }),
		c.extend(),
		c.compare("a turn, ten extensions", "ms", 10, piRuns, turn),
		c.compare("a turn, ten extensions: PSS", "MiB", 1/0.6, memoryRuns, func(r rival) sampler { return r.heldPSS(r.processes, r.prompt...) }),
		c.compare("a read step, ten extensions", "ms", 3, piRuns, read),
	)
}

type comparison struct{ chi, pi rival }

// compare prints both figures, and how many times lower chi's is. target is the least that should be, or 0.
func (c comparison) compare(what, unit string, target float64, runs int, measure func(rival) sampler) error {
	both, err := medians(runs, measure(c.chi), measure(c.pi))
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	ours, theirs := both[0], both[1]
	line := fmt.Sprintf("%-30s chi %8.2f  pi %8.2f %-4s %6.2f times", what, ours, theirs, unit, theirs/ours)
	if target > 0 {
		line += fmt.Sprintf("  target %.3g", target)
	}
	if theirs/ours < target {
		line += "  MISSED"
	}
	_, err = fmt.Fprintln(c.chi.out, line)
	return err
}

// extend gives both programs their ten extensions, and makes sure that both load them.
func (c comparison) extend() error {
	failures := []error{c.chi.installSmallBundles()}
	for i := range smallBundles {
		failures = append(failures, c.pi.write(fmt.Sprintf("home/.pi/agent/extensions/small-%d.js", i), fmt.Sprintf(piExtension, i)))
	}
	for _, r := range []rival{c.chi, c.pi} {
		request, err := r.firstRequestOf(r.prompt...)
		added := slices.DeleteFunc(request.ToolNames(), func(name string) bool { return !strings.HasPrefix(name, "count_") })
		if err == nil && len(added) != smallBundles {
			err = fmt.Errorf("%s offers %d of the %d extensions' tools", r.program, len(added), smallBundles)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
