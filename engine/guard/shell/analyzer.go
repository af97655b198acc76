package shell

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"chi/engine/plain"

	"mvdan.cc/sh/v3/syntax"
)

// Loops, functions, eval and expansions can multiply work without end, so each
// line has a budget of steps that grows with its length.
const (
	baseSteps    = 100_000
	stepsPerByte = 3
	bytesPerStep = 16 // of text that is only copied
	diskSteps    = 4  // for one system call
)

// An analyzer holds what outlasts any one branch of a line.
type analyzer struct {
	Analysis
	setting Setting
	steps   int // left to spend; below zero, the analysis is over
	depth   int

	functions map[string]*function
	declared  []*function
	scope     scope
	assigned  map[string]bool // variables that some branch sets
	exported  map[string]bool
	sourced   bool // an unseen script may have set any variable
	// listedProcesses is true once the line has looked for processes by name.
	listedProcesses bool

	disk  disk
	repos repositories
}

// Analyze works out what line would do, in time linear in its length. It is
// safe for concurrent use.
func Analyze(line string, setting Setting) Analysis {
	if len(line) > MaxBytes {
		return Analysis{Unparsed: "it is longer than 1 MiB"}
	}
	a := &analyzer{
		setting: setting, steps: baseSteps + stepsPerByte*len(line), depth: -1,
		functions: map[string]*function{}, assigned: map[string]bool{}, exported: map[string]bool{},
		disk: newDisk(), repos: newRepositories(),
	}
	start := []world{{dir: setting.Cwd}}
	a.subshell(start, func() outcome { return a.script(line, start, streams{}) })
	// A function that no visible command calls may still be called out of sight.
	for len(a.declared) > 0 {
		f := a.declared[0]
		if a.declared = a.declared[1:]; !f.called {
			a.subshell([]world{f.home}, func() outcome { return a.callFunction(f, []value{unknown()}, f.home, streams{}) })
		}
	}
	return a.Analysis
}

// script runs source in the current shell. Like a shell, it runs what comes
// before a syntax error.
func (a *analyzer) script(source string, worlds []world, io streams) outcome {
	if !a.spend(len(source) / 2) {
		return either(worlds)
	}
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(&shallowReader{text: source}) {
		switch {
		case errors.As(err, new(tooDeepError)):
			a.stop(err.Error())
		case err != nil:
			a.doubt("it does not parse: " + plain.Clip(err.Error(), 200))
		default:
			stmts = append(stmts, stmt)
		}
	}
	return a.list(stmts, worlds, io)
}

// spend takes steps from the budget, and reports whether the analysis goes on.
func (a *analyzer) spend(steps int) bool {
	if a.steps >= 0 && steps > a.steps {
		a.stop("it expands to more than can be followed")
	} else if a.steps >= 0 {
		a.steps -= steps
	}
	return a.steps >= 0
}

func (a *analyzer) stop(why string) {
	if a.steps >= 0 {
		a.steps, a.Unparsed = -1, why
	}
}

// doubt notes that a limit hid something, and lets the analysis go on.
func (a *analyzer) doubt(why string) {
	if a.Unparsed == "" {
		a.Unparsed = why
	}
}

// tooManyCases is the doubt about a value or folder that was lost, and then used.
const tooManyCases = "it has more cases than can be followed"

// enter goes one level down, and reports whether the analysis goes on. Either
// way, leave must follow.
func (a *analyzer) enter() bool {
	if a.depth++; a.depth > MaxDepth {
		a.stop(tooDeepError{}.Error())
	}
	return a.spend(1)
}

func (a *analyzer) leave() { a.depth-- }

func (a *analyzer) cannotKnow(what string) {
	if a.Unknown == "" {
		a.Unknown = what
	}
}

type tooDeepError struct{}

func (tooDeepError) Error() string { return fmt.Sprintf("it is nested more than %d deep", MaxDepth) }

// A shallowReader fails once its caller's stack is very deep. The parser
// recurses without limit, and a stack overflow cannot be recovered from. It
// reads a kilobyte at a time, so this bounds every kind of nesting, with no
// second lexer that could disagree with it about quotes.
type shallowReader struct {
	text   string
	reader *strings.Reader
}

func (r *shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 60 * MaxDepth
	if r.reader == nil {
		r.reader = strings.NewReader(r.text)
	} else if r.reader.Len() > 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, tooDeepError{}
	}
	return r.reader.Read(p)
}
