package shell

import (
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An expander turns the parts of words into fields.
type expander struct {
	*analyzer
	world
	io streams
	// splits is false where a word stays one field, as in an assignment.
	splits bool

	fields []value
	pieces []value // of the field in progress
}

// words expands a command's words, and runs the substitutions in them.
func (a *analyzer) words(words []*syntax.Word, w world, io streams) []value {
	e := expander{analyzer: a, world: w, io: io, splits: true, fields: make([]value, 0, len(words))}
	for _, word := range words {
		for _, parts := range a.braces(word) {
			e.unquoted(parts)
			e.endField()
		}
	}
	return e.fields
}

// text expands a word that is not split into fields. It may be nil.
func (a *analyzer) text(word *syntax.Word, w world, io streams) value {
	if word == nil {
		return value{}
	}
	e := expander{analyzer: a, world: w, io: io}
	e.unquoted(word.Parts)
	return join(e.finish(), " ")
}

func (e *expander) add(v value) {
	if e.spend(1 + len(v.text)/bytesPerStep) {
		e.pieces = append(e.pieces, v)
	}
}

func (e *expander) endField() {
	if len(e.pieces) > 0 {
		e.fields, e.pieces = append(e.fields, join(e.pieces, "")), e.pieces[:0]
	}
}

func (e *expander) finish() []value {
	e.endField()
	return e.fields
}

func (e *expander) unquoted(parts []syntax.WordPart) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if len(e.pieces) == 0 {
				text = e.tilde(text, i == len(parts)-1)
			}
			if text != "" {
				e.add(value{text: unquote(text, ""), glob: hasWildcard(text)})
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				e.add(literal(unescape(part.Value)))
			} else {
				e.add(literal(part.Value))
			}
		case *syntax.DblQuoted:
			e.quoted(part.Parts, "$`\\\"")
		default:
			e.addAll(e.expansion(part), e.addSplit)
		}
	}
}

// quoted expands parts in double quotes or a heredoc, where a backslash escapes
// only some characters.
func (e *expander) quoted(parts []syntax.WordPart, escapable string) {
	if len(parts) == 0 {
		e.add(value{})
	}
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			e.add(literal(unquote(lit.Value, escapable)))
		} else {
			e.addAll(e.expansion(part), e.add)
		}
	}
}

// addAll gives each value of "$@" or an array its own field.
func (e *expander) addAll(values []value, add func(value)) {
	for i, v := range values {
		if i > 0 {
			e.endField()
		}
		add(v)
	}
}

// addSplit adds the result of an unquoted expansion.
func (e *expander) addSplit(v value) {
	if !e.splits {
		e.add(v)
		return
	}
	separators := first(e.lookup(e.world, "IFS"))
	if len(separators) > bytesPerStep {
		e.doubt("IFS is too long")
	}
	if Vague(separators) || len(separators) > bytesPerStep {
		separators = " \t\n"
	}
	for rest := v.text; rest != "" && e.spend(1); {
		end := strings.IndexAny(rest, separators)
		if end < 0 {
			end = len(rest)
		}
		if end > 0 {
			e.add(value{text: rest[:end], glob: hasWildcard(rest[:end]), fetched: v.fetched, lost: v.lost})
		}
		if end < len(rest) {
			e.endField()
		}
		rest = rest[min(end+1, len(rest)):]
	}
}

// tilde expands a ~ that starts text, or follows name= as in dd of=~/file. It
// returns the rest of the text.
func (e *expander) tilde(text string, endsWord bool) string {
	name, _, _ := strings.Cut(text, "=")
	if strings.HasPrefix(text[len(name):], "=~") && syntax.ValidName(name) {
		e.add(literal(name + "="))
		text = text[len(name)+1:]
	}
	prefix, _, hasSlash := strings.Cut(text, "/")
	user, found := strings.CutPrefix(prefix, "~")
	if !found || !hasSlash && !endsWord {
		return text
	}
	switch home := e.setting.Dirs.Home; {
	case user == "":
		e.add(join(e.lookup(e.world, "HOME"), " "))
	case user == "+":
		e.add(literal(e.dir))
	case user == "-":
		e.add(join(e.lookup(e.world, "OLDPWD"), " "))
	case user == e.setting.Env.Get("USER"):
		e.add(literal(home))
	default: // a guess, which is at least not in the project
		e.add(literal(filepath.Join("/", filepath.Dir(home), user)))
	}
	return text[len(prefix):]
}

func (e *expander) expansion(part syntax.WordPart) []value {
	switch part := part.(type) {
	case *syntax.ParamExp:
		return e.parameter(part)
	case *syntax.CmdSubst:
		return []value{e.substitute(part.Stmts)}
	case *syntax.ProcSubst:
		io := streams{in: e.io.in, out: &output{}}
		if part.Op == syntax.CmdOut {
			io.in = unknown()
		}
		e.subshell(nil, func() outcome { return e.list(part.Stmts, []world{e.world}, io) })
		name := "/dev/fd/" + strconv.Itoa(100+len(e.disk.contents))
		e.disk.contents[name] = io.out.all()
		return []value{literal(name)}
	case *syntax.ExtGlob:
		if strings.ContainsAny(part.Pattern.Value, "$`") {
			e.cannotKnow("what an extended glob expands")
		}
		return []value{{text: "*", glob: true}}
	}
	e.substitutionsIn(part, []world{e.world}, e.io)
	return []value{literal(anyName)} // arithmetic
}

func (e *expander) substitute(stmts []*syntax.Stmt) value {
	io := streams{in: e.io.in, out: &output{}}
	e.subshell(nil, func() outcome { return e.list(stmts, []world{e.world}, io) })
	printed := io.out.all()
	if len(io.out.parts) != 1 { // perhaps from branches of which only one runs
		printed.text = anyText + printed.text
	}
	return printed.with(strings.TrimRight(printed.text, "\n"))
}

// substitutionsIn runs the commands inside a test, a pattern or arithmetic.
func (a *analyzer) substitutionsIn(node syntax.Node, worlds []world, io streams) {
	const maxTreeDepth = 10_000 // a long sum is a deep tree
	depth := 0
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			depth--
			return true
		case *syntax.Word:
			if a.enter() {
				for _, w := range worlds {
					a.text(node, w, io)
				}
			}
			a.leave()
			return false
		}
		if depth++; depth > maxTreeDepth {
			a.stop(tooDeepError{}.Error())
		}
		return a.spend(1)
	})
}

// unquote removes the backslashes before escapable characters; "" means all.
func unquote(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func hasWildcard(text string) bool {
	_, afterBracket, _ := strings.Cut(text, "[")
	return strings.ContainsAny(text, "*?") || strings.Contains(afterBracket, "]")
}
