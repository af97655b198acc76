package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Single returns the program of a line that is one simple command and nothing
// else: it names the program without a path, sets no variable, and runs no other
// command to make its words. For any other line it returns "".
func Single(line string) string {
	if len(line) > MaxBytes {
		return ""
	}
	file, err := syntax.NewParser().Parse(&shallowReader{text: line}, "")
	if err != nil || len(file.Stmts) != 1 {
		return ""
	}
	stmt := file.Stmts[0]
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if !simple || stmt.Background || stmt.Coprocess || len(call.Assigns) > 0 || strings.Contains(call.Args[0].Lit(), "/") {
		return ""
	}
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Stmt, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp: // only $NAME and ${NAME}, since other forms assign or evaluate
			text := line[node.Pos().Offset():node.End().Offset()]
			simple = simple && node.Param != nil && node.Param.Value != "_" && strings.Trim(text, "${}") == node.Param.Value
		case *syntax.Redirect: // {NAME}>file assigns
			simple = simple && (node.N == nil || !strings.HasPrefix(node.N.Value, "{"))
		default:
			simple = false
		}
		return simple
	})
	if !simple {
		return ""
	}
	return call.Args[0].Lit()
}
