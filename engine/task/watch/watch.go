// Package watch decides, from a task's output and exit code, that the task has
// succeeded or failed. How the output was cut into writes makes no difference.
package watch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
)

// Limits on a Spec, which bound the work for each piece of output.
const (
	maxConditions = 32
	maxPattern    = 1 << 10
)

// A Spec says what to watch for. The first condition to be met decides.
type Spec struct {
	SuccessWhen []Condition `json:"success_when,omitempty"`
	FailureWhen []Condition `json:"failure_when,omitempty"`
	// TimeoutMs is how long after the command's start the watch may stay undecided. 0 is for ever.
	TimeoutMs float64 `json:"timeout_ms,omitempty"`
}

// A Condition has exactly one field set.
type Condition struct {
	OutputContains string `json:"output_contains,omitempty"`
	OutputMatches  string `json:"output_matches,omitempty"`
	ExitCode       *int   `json:"exit_code,omitempty"`
	JSONPathExists string `json:"json_path_exists,omitempty"`
}

func (c Condition) String() string {
	switch {
	case c.ExitCode != nil:
		return fmt.Sprint("exit_code ", *c.ExitCode)
	case c.OutputMatches != "":
		return "output_matches " + plain.Line(c.OutputMatches, 100)
	case c.JSONPathExists != "":
		return "json_path_exists " + plain.Line(c.JSONPathExists, 100)
	}
	return "output_contains " + plain.Line(c.OutputContains, 100)
}

// A Verdict is the condition that decided a watch.
type Verdict struct {
	Success bool
	Condition
}

// A rule is a condition made ready for use.
type rule struct {
	Verdict
	pattern *regexp.Regexp // for either condition on text
	path    jsonPath
}

// New checks spec, and returns a Matcher for one run of a command.
func New(spec Spec) (*Matcher, error) {
	switch count := len(spec.SuccessWhen) + len(spec.FailureWhen); {
	case count == 0:
		return nil, hint.With(errors.New("watch has no conditions"), `give success_when or failure_when, such as [{"output_contains": "ready"}]`)
	case count > maxConditions:
		return nil, hint.With(fmt.Errorf("watch has %d conditions; the limit is %d", count, maxConditions), "join several with | in one output_matches")
	case spec.TimeoutMs < 0 || spec.TimeoutMs > config.MaxMillis:
		return nil, fmt.Errorf("watch.timeout_ms must be from 0 to %d", config.MaxMillis)
	}
	failures, failureErr := compileAll("failure_when", spec.FailureWhen, false)
	successes, successErr := compileAll("success_when", spec.SuccessWhen, true)
	if err := cmp.Or(successErr, failureErr); err != nil {
		return nil, err
	}
	return &Matcher{rules: slices.Concat(failures, successes)}, nil
}

func compileAll(list string, conditions []Condition, success bool) ([]rule, error) {
	rules := make([]rule, len(conditions))
	for i, condition := range conditions {
		rules[i].Verdict = Verdict{success, condition}
		if err := rules[i].compile(); err != nil {
			return nil, fmt.Errorf("watch.%s[%d]: %w", list, i, err)
		}
	}
	return rules, nil
}

func (r *rule) compile() (err error) {
	given := []bool{r.OutputContains != "", r.OutputMatches != "", r.ExitCode != nil, r.JSONPathExists != ""}
	switch first := slices.Index(given, true); {
	case first < 0 || slices.Contains(given[first+1:], true):
		return hint.With(errors.New("a condition needs exactly one key, with a value"), "use output_contains, output_matches, exit_code or json_path_exists")
	case len(r.OutputContains+r.OutputMatches+r.JSONPathExists) > maxPattern:
		return hint.With(fmt.Errorf("the condition is longer than %d bytes", maxPattern), "watch for a shorter piece of the output")
	case r.OutputContains != "":
		r.pattern, err = regexp.Compile(regexp.QuoteMeta(r.OutputContains))
	case r.OutputMatches != "":
		if _, err := regexp.Compile(r.OutputMatches); err != nil {
			return hint.With(err, "use RE2 syntax, which has no lookaround or backreferences, or use output_contains")
		}
		r.pattern, err = regexp.Compile("(?m)" + r.OutputMatches)
	case r.JSONPathExists != "":
		r.path, err = parsePath(r.JSONPathExists)
	case *r.ExitCode < 0 || *r.ExitCode > 255:
		err = fmt.Errorf("exit_code must be from 0 to 255, got %d", *r.ExitCode)
	}
	return err
}
