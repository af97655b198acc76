package testkit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/script"
)

// What the report shows of one test.
const (
	maxFailures   = 10
	maxPrinted    = 200
	maxSites      = 5
	maxBlockLines = 80
	maxLineBytes  = 1000
)

// A failure is one reason why a test failed.
type failure struct {
	Message string
	// Sites are file:line of each caller, innermost first.
	Sites []string
	// Expected and Actual are the sides of a diff, if they differ.
	Expected, Actual string
}

// printed is a line of console or ctx.log. A bundle's are shown only beside a failure.
type printed struct {
	text     string
	byBundle bool
}

// An outcome is how a test went.
type outcome struct {
	skipped  bool
	failures []failure
	output   []printed
}

func (o *outcome) fail(err error) {
	added := failure{Message: hint.Text(err)}
	if thrown, ok := errors.AsType[*script.Error](err); ok && thrown.Site != "" {
		unplaced := *thrown
		unplaced.Site = ""
		added = failure{Message: hint.Text(&unplaced), Sites: []string{thrown.Site}}
	}
	if len(o.failures) < maxFailures {
		o.failures = append(o.failures, added)
	}
}

func (o *outcome) print(line printed) {
	if len(o.output) == maxPrinted {
		line = printed{text: "…"}
	}
	if len(o.output) <= maxPrinted {
		o.output = append(o.output, line)
	}
}

// A report writes each test's outcome as it comes, and counts them.
type report struct {
	out                     io.Writer
	file                    string // the last heading
	passed, failed, skipped int
}

func (r *report) tests() int { return r.passed + r.failed + r.skipped }

// add leaves out a test that ctx cut short.
func (r *report) add(ctx context.Context, file, name string, o outcome) {
	if ctx.Err() != nil {
		return
	}
	if file != r.file {
		r.file = file
		fmt.Fprintln(r.out, plain.Visible(file))
	}
	label, count := "ok", &r.passed
	if o.skipped {
		label, count = "skip", &r.skipped
	} else if len(o.failures) > 0 {
		label, count = "FAIL", &r.failed
	}
	*count++
	fmt.Fprintf(r.out, "  %-4s  %s\n", label, plain.Line(name, maxLineBytes))
	for _, line := range o.output {
		if !line.byBundle || len(o.failures) > 0 {
			r.block("| ", line.text)
		}
	}
	for _, f := range o.failures {
		r.explain(f)
	}
}

func (r *report) explain(f failure) {
	if len(f.Sites) == 0 {
		r.block("", f.Message)
	} else {
		r.block("", f.Sites[0]+": "+f.Message)
	}
	if f.Expected != f.Actual {
		r.block("", "- expected, + actual\n"+diff(f.Expected, f.Actual))
	}
	for _, site := range f.Sites[min(len(f.Sites), 1):min(len(f.Sites), maxSites)] {
		r.block("", "called from "+site)
	}
}

// diff returns the lines that differ, with a few around them.
func diff(expected, actual string) string {
	expected, actual = skipCommonStart(expected, actual)
	lines := slices.Collect(strings.Lines(udiff.Unified("", "", expected+"\n", actual+"\n")))
	const headers = 3 // the two names, and the first hunk's
	var text strings.Builder
	for _, line := range lines[min(headers, len(lines)):] {
		if strings.HasPrefix(line, "@@") {
			line = " …\n"
		}
		text.WriteString(line[:1] + " " + line[1:])
	}
	return text.String()
}

// skipCommonStart keeps the first difference in view, if it is far along a line.
func skipCommonStart(a, b string) (string, string) {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	line := strings.LastIndexByte(a[:common], '\n') + 1
	if common-line < maxLineBytes/2 {
		return a, b
	}
	start := a[:line] + "…" + plain.Tail(a[line:common], 40)
	return start + a[common:], start + b[common:]
}

// block writes text below a test's name. What a terminal would act on is spelled out.
func (r *report) block(prefix, text string) {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if len(lines) > maxBlockLines {
		lines = append(lines[:maxBlockLines], fmt.Sprintf("… and %d more lines", len(lines)-maxBlockLines))
	}
	for _, line := range lines {
		fmt.Fprintf(r.out, "        %s%s\n", prefix, plain.Visible(plain.Clip(line, maxLineBytes)))
	}
}

// close writes the last line.
func (r *report) close() error {
	_, err := fmt.Fprintf(r.out, "%d passed, %d failed\n", r.passed, r.failed)
	if r.failed > 0 {
		return ErrFailed
	}
	return err
}
