package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analyzer) whileLoop(c *syntax.WhileClause, worlds []world, io streams) outcome {
	// A long input is read a line at a time, or its lines would be too many worlds.
	if lines := io.in.pieces("\n"); a.spend(len(io.in.text)/bytesPerStep) && len(lines) > maxReadLines && len(c.Cond) > 0 && calls(c.Cond[0], "read") {
		var all []world
		for _, io.in = range lines {
			after := a.whileLoop(c, worlds, io).ok
			if all = a.union(all, after); slices.ContainsFunc(after, movedFrom(worlds)) {
				worlds = all
			}
		}
		return either(all)
	}
	var done []world
	again := a.repeat(worlds, func(worlds []world) []world {
		test := a.condition(c.Cond, worlds, worlds, io)
		if c.Until {
			test.ok, test.failed = test.failed, test.ok
		}
		done = a.union(done, test.failed)
		return a.loopBody(c.Do, test.ok, worlds, io)
	})
	return either(a.union(done, again))
}

func (a *analyzer) forLoop(c *syntax.ForClause, worlds []world, io streams) outcome {
	body := func(worlds []world) []world { return a.loopBody(c.Do, worlds, worlds, io) }
	loop, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		a.substitutionsIn(c.Loop, worlds, io)
		counted := a.each(worlds, func(w world) outcome { return outcome{ok: []world{a.withCounter(c.Loop, w)}} })
		return either(a.repeat(counted.ok, body))
	}
	return a.each(worlds, func(w world) outcome {
		items := a.lookup(w, positional)
		if loop.InPos.IsValid() {
			items = a.words(loop.Items, w, io)
		}
		if len(items) == 0 {
			a.branchList(c.Do, nil, []world{a.assign(w, loop.Name.Value, literal(anyName))}, io)
		}
		if calls(c, "cd", "pushd") { // all the folders of a glob at once would be too many worlds
			items = (&call{analyzer: a, world: w}).expandGlobs(items)
		}
		current := []world{w}
		for _, item := range items {
			pass := func(worlds []world) []world {
				return body(a.each(worlds, func(w world) outcome { return outcome{ok: []world{a.assign(w, loop.Name.Value, item)}} }).ok)
			}
			if item.glob || Vague(item.text) { // any number of items, or none
				current = a.repeat(current, pass)
			} else if next := pass(current); len(next) > 0 {
				current = next
			}
		}
		return either(current)
	})
}

// calls reports whether code names one of the programs as a command.
func calls(code syntax.Node, programs ...string) bool {
	found, depth := false, 0
	syntax.Walk(code, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			depth--
			return true
		case *syntax.CallExpr:
			found = found || len(node.Args) > 0 && slices.Contains(programs, node.Args[0].Lit())
			return false
		}
		if found || depth == MaxDepth {
			return false
		}
		depth++
		return true
	})
	return found
}

// movedFrom returns a test for a world whose folder is none of those in worlds.
func movedFrom(worlds []world) func(world) bool {
	return func(w world) bool {
		return !slices.ContainsFunc(worlds, func(other world) bool { return other.dir == w.dir })
	}
}

// withCounter marks the i of for ((i = 0; ...)) as a number.
func (a *analyzer) withCounter(loop syntax.Loop, w world) world {
	if loop, ok := loop.(*syntax.CStyleLoop); ok {
		if init, ok := loop.Init.(*syntax.BinaryArithm); ok && init.Op == syntax.Assgn {
			if name, ok := init.X.(*syntax.Word); ok {
				return a.assign(w, name.Lit(), literal(anyName))
			}
		}
	}
	return w
}

// repeat returns the worlds after no, one or two passes. A second pass shows
// what a body does to its own next turn, as with cd .. at its end.
func (a *analyzer) repeat(worlds []world, pass func([]world) []world) []world {
	once := pass(worlds)
	fresh := slices.DeleteFunc(slices.Clone(once), func(w world) bool { return slices.Contains(worlds, w) })
	if len(fresh) > 0 {
		twice := pass(fresh)
		if i := slices.IndexFunc(twice, movedFrom(slices.Concat(worlds, once))); i >= 0 { // more passes would lead further still
			far := []world{twice[i].strayed()}
			pass(far)
			twice = a.union(twice, far)
		}
		once = a.union(once, twice)
	}
	return a.union(worlds, once)
}

// loopBody returns the worlds that finish the body or leave it early.
func (a *analyzer) loopBody(body []*syntax.Stmt, reaching, fallback []world, io streams) []world {
	outer := a.scope.leftLoop
	a.scope.leftLoop = nil
	finished := a.after(a.branchList(body, reaching, fallback, io))
	finished, a.scope.leftLoop = a.union(finished, a.scope.leftLoop), outer
	return finished
}
