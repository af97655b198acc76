package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A scope gathers what happens in one shell process and is settled later.
type scope struct {
	leftLoop []world // by break or continue
	returned []world
	locals   []string
	traps    []trap
}

type trap struct {
	code string
	set  world
}

type function struct {
	body   *syntax.Stmt
	home   world // where it was declared
	called bool
	active [][]value // the arguments of the calls in progress
}

// subshell runs code whose changes to the folder and variables are lost, and
// then the traps that it set.
func (a *analyzer) subshell(worlds []world, run func() outcome) outcome {
	outer := a.scope
	a.scope = scope{}
	result := run()
	for _, trap := range a.scope.traps {
		final := a.union(result.ok, a.scope.returned)
		if len(final) == 0 {
			final = []world{trap.set}
		}
		a.enter()
		a.subshell(final, func() outcome { return a.script(trap.code, final, streams{}) })
		a.leave()
	}
	a.scope = outer
	return either(worlds)
}

func (a *analyzer) declareFunction(c *syntax.FuncDecl, w world) {
	if c.Name == nil {
		return
	}
	if old := a.functions[c.Name.Value]; old == nil || old.body != c.Body {
		f := &function{body: c.Body, home: w}
		a.functions[c.Name.Value], a.declared = f, append(a.declared, f)
	}
}

// callFunction follows a recursive call one level down, and no further.
func (a *analyzer) callFunction(f *function, args []value, caller world, io streams) outcome {
	if len(f.active) > 1 {
		if !slices.ContainsFunc(f.active, func(seen []value) bool { return slices.Equal(seen, args) }) {
			a.doubt(tooManyCases)
		}
		return either([]world{caller})
	}
	f.called = true
	f.active = append(f.active, args)
	outerReturned, outerLocals := a.scope.returned, a.scope.locals
	a.scope.returned, a.scope.locals = nil, []string{positional}
	result := a.list([]*syntax.Stmt{f.body}, []world{a.assign(caller, positional, args...)}, io)
	result = a.merge(result, either(a.scope.returned))
	locals := a.scope.locals
	a.scope.returned, a.scope.locals = outerReturned, outerLocals
	f.active = f.active[:len(f.active)-1]
	return a.restore(result, caller, locals)
}

// restore gives the named variables the values that they had before.
func (a *analyzer) restore(result outcome, before world, names []string) outcome {
	slices.Sort(names)
	names = slices.Compact(names)
	restored := map[world]world{}
	for _, w := range slices.Concat(result.ok, result.failed) {
		after, untouched := w, true
		for b := w.vars; b.length() > before.vars.length() && untouched; b = b.older {
			_, untouched = slices.BinarySearch(names, b.name)
			a.spend(1)
		}
		if untouched {
			after.vars = before.vars
		} else {
			for _, name := range names {
				after = a.assign(after, name, a.lookup(before, name)...)
			}
		}
		restored[w] = after
	}
	translate := func(worlds []world) (all []world) {
		for _, w := range worlds {
			all = a.union(all, []world{restored[w]})
		}
		return all
	}
	return outcome{translate(result.ok), translate(result.failed)}
}
