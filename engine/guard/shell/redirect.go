package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirected runs a statement that has redirections.
func (a *analyzer) redirected(stmt *syntax.Stmt, w world, io streams) outcome {
	opener := &call{analyzer: a, world: w, record: &Command{Dir: w.dir}}
	inner, saved, appends := io, "", false
	for _, r := range stmt.Redirs {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		target := a.redirectTarget(r, w, io)
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			inner.in, inner.inFile = target, false
		case syntax.DplIn:
			inner.in, inner.inFile = unknown(), false
		case syntax.RdrIn:
			opener.touch(Read, target)
			content, known := a.content(w, target, io)
			inner.in, inner.inFile = content, !known
		default:
			isDescriptor := r.Op == syntax.DplOut && strings.Trim(target.text, "0123456789-") == ""
			if !isDescriptor {
				opener.touch(Write, target)
			}
			if (fd == "" || fd == "1") && target.text != "1" && target.text != "/dev/stdout" {
				inner.out, saved, appends = &output{}, target.text, r.Op == syntax.AppOut || r.Op == syntax.AppAll
			}
		}
	}
	if simple, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(simple.Args) > 0 {
		inner.redirects = opener.record.Touches
	} else {
		a.Commands = append(a.Commands, opener.record)
	}
	result := a.command(stmt.Cmd, []world{w}, inner)
	if saved != "" {
		a.save(w, saved, inner.out.all(), appends)
	}
	return result
}

// redirectTarget returns the file that r names, or the text that it feeds in.
func (a *analyzer) redirectTarget(r *syntax.Redirect, w world, io streams) value {
	if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc {
		return a.text(r.Word, w, io)
	}
	if r.Hdoc == nil {
		return value{}
	}
	e := expander{analyzer: a, world: w, io: io}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		e.add(literal(r.Hdoc.Lit()))
	} else {
		e.quoted(r.Hdoc.Parts, "$`\\")
	}
	body := join(e.finish(), " ")
	if r.Op == syntax.DashHdoc {
		var unindented strings.Builder
		for line := range strings.Lines(body.text) {
			unindented.WriteString(strings.TrimLeft(line, "\t"))
		}
		body.text = unindented.String()
	}
	return body
}
