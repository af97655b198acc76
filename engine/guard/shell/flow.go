package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list runs statements one after another, a level deeper than its caller.
func (a *analyzer) list(stmts []*syntax.Stmt, worlds []world, io streams) outcome {
	defer a.leave()
	result := outcome{ok: worlds}
	if !a.enter() {
		return result
	}
	io.redirects = nil
	for _, stmt := range stmts {
		next := a.after(result)
		if len(next) > 0 {
			worlds = next
		}
		result = a.branch(next, worlds, io, func(worlds []world, io streams) outcome { return a.stmt(stmt, worlds, io) })
		if _, simple := stmt.Cmd.(*syntax.CallExpr); simple && !stmt.Negated && len(result.failed) > 0 && result.failed[0].errexit {
			result.failed = slices.DeleteFunc(slices.Clone(result.failed), func(w world) bool { return w.errexit })
		}
	}
	return result
}

// branch runs code in the worlds that reach it. Code that none seems to reach
// is still judged, in the fallback worlds, but leaves no trace on what follows.
func (a *analyzer) branch(reaching, fallback []world, io streams, run func([]world, streams) outcome) outcome {
	if len(reaching) > 0 {
		return run(reaching, io)
	}
	io.out = nil
	a.subshell(fallback, func() outcome { return run(fallback, io) })
	return outcome{}
}

func (a *analyzer) branchList(stmts []*syntax.Stmt, reaching, fallback []world, io streams) outcome {
	return a.branch(reaching, fallback, io, func(worlds []world, io streams) outcome { return a.list(stmts, worlds, io) })
}

func (a *analyzer) stmt(stmt *syntax.Stmt, worlds []world, io streams) outcome {
	if !a.spend(1) {
		return either(worlds)
	}
	run := func() outcome {
		if len(stmt.Redirs) == 0 {
			return a.command(stmt.Cmd, worlds, io)
		}
		return a.each(worlds, func(w world) outcome { return a.redirected(stmt, w, io) })
	}
	if stmt.Background {
		return a.subshell(worlds, run)
	}
	result := run()
	if stmt.Negated {
		result.ok, result.failed = result.failed, result.ok
	}
	return result
}

func (a *analyzer) command(command syntax.Command, worlds []world, io streams) outcome {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.each(worlds, func(w world) outcome { return a.simple(c, w, io) })
	case *syntax.DeclClause:
		return a.each(worlds, func(w world) outcome { return a.declare(c, w, io) })
	case *syntax.BinaryCmd:
		if isPipe(c) {
			return a.pipeline(c, worlds, io)
		}
		return a.andOr(c, worlds, io)
	case *syntax.Block:
		return a.list(c.Stmts, worlds, io)
	case *syntax.Subshell:
		return a.subshell(worlds, func() outcome { return a.list(c.Stmts, worlds, io) })
	case *syntax.IfClause:
		return a.ifClause(c, worlds, io)
	case *syntax.CaseClause:
		return a.caseClause(c, worlds, io)
	case *syntax.WhileClause:
		return a.whileLoop(c, worlds, io)
	case *syntax.ForClause:
		return a.forLoop(c, worlds, io)
	case *syntax.FuncDecl:
		a.declareFunction(c, worlds[0])
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return a.list([]*syntax.Stmt{c.Stmt}, worlds, io)
		}
	case *syntax.CoprocClause:
		return a.subshell(worlds, func() outcome { return a.list([]*syntax.Stmt{c.Stmt}, worlds, streams{in: unknown()}) })
	default:
		a.substitutionsIn(c, worlds, io)
	}
	return either(worlds)
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// chain unrolls a && b || c, or a | b | c, which are long but not deep.
func chain(last *syntax.BinaryCmd) (head *syntax.Stmt, links []*syntax.BinaryCmd) {
	for link := last; ; {
		links = append(links, link)
		left, ok := link.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(last) || link.X.Negated || len(link.X.Redirs) > 0 {
			slices.Reverse(links)
			return link.X, links
		}
		link = left
	}
}

func (a *analyzer) andOr(c *syntax.BinaryCmd, worlds []world, io streams) outcome {
	head, links := chain(c)
	result := a.stmt(head, worlds, io)
	for _, link := range links {
		if next := a.after(result); len(next) > 0 {
			worlds = next
		}
		reaching, passing := result.ok, outcome{failed: result.failed}
		if link.Op == syntax.OrStmt {
			reaching, passing = result.failed, outcome{ok: result.ok}
		}
		result = a.merge(passing, a.branch(reaching, worlds, io, func(worlds []world, io streams) outcome {
			return a.stmt(link.Y, worlds, io)
		}))
	}
	return result
}

func (a *analyzer) pipeline(c *syntax.BinaryCmd, worlds []world, io streams) outcome {
	stage, links := chain(c)
	for _, link := range links {
		pipe := streams{in: io.in, inFile: io.inFile, out: &output{}}
		a.subshell(worlds, func() outcome { return a.stmt(stage, worlds, pipe) })
		stage, io.in, io.inFile = link.Y, pipe.out.all(), false
	}
	return a.subshell(worlds, func() outcome { return a.stmt(stage, worlds, io) })
}

func (a *analyzer) ifClause(c *syntax.IfClause, worlds []world, io streams) outcome {
	var result outcome
	remaining := worlds
	for ; c != nil; c = c.Else {
		test := a.condition(c.Cond, remaining, worlds, io)
		result = a.merge(result, a.branchList(c.Then, test.ok, worlds, io))
		remaining = test.failed
	}
	return a.merge(result, outcome{ok: remaining})
}

// condition runs the test of an if or a while, where set -e does not apply.
func (a *analyzer) condition(stmts []*syntax.Stmt, reaching, fallback []world, io streams) outcome {
	if len(stmts) != 1 {
		return a.branchList(stmts, reaching, fallback, io)
	}
	defer a.leave()
	a.enter()
	return a.branch(reaching, fallback, io, func(worlds []world, io streams) outcome { return a.stmt(stmts[0], worlds, io) })
}

func (a *analyzer) caseClause(c *syntax.CaseClause, worlds []world, io streams) outcome {
	a.substitutionsIn(c.Word, worlds, io)
	var result outcome
	reaching, exhaustive := worlds, false
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			a.substitutionsIn(pattern, worlds, io)
			exhaustive = exhaustive || pattern.Lit() == "*"
		}
		taken := a.list(item.Stmts, reaching, io)
		result, reaching = a.merge(result, taken), worlds
		if item.Op != syntax.Break {
			reaching = a.union(worlds, a.after(taken))
		}
	}
	if !exhaustive {
		result = a.merge(result, outcome{ok: worlds})
	}
	return result
}
