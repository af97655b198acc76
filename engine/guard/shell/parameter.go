package shell

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $name and ${...}.
func (e *expander) parameter(p *syntax.ParamExp) []value {
	if p.Param == nil {
		return []value{unknown()}
	}
	values := e.elements(p)
	if p.Exp == nil && p.Repl == nil && p.Slice == nil && !p.Excl && !p.Length {
		return values
	}
	defer e.leave()
	if !e.enter() {
		return nil
	}
	switch {
	case p.Exp != nil && !p.Excl:
		return e.operate(p.Param.Value, values, p.Exp)
	case p.Exp != nil:
		e.text(p.Exp.Word, e.world, e.io)
	case p.Repl != nil:
		e.text(p.Repl.Orig, e.world, e.io)
		e.text(p.Repl.With, e.world, e.io)
	case p.Slice != nil:
		for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if bound != nil {
				e.substitutionsIn(bound, []world{e.world}, e.io)
			}
		}
	case p.Length:
		return []value{literal(anyName)}
	}
	return []value{blurred(values...)}
}

// elements returns the values that a parameter's name and index select.
func (e *expander) elements(p *syntax.ParamExp) []value {
	name, index := p.Param.Value, "0"
	if word, ok := p.Index.(*syntax.Word); ok && word.Lit() != "" {
		index = word.Lit()
	} else if p.Index != nil {
		e.substitutionsIn(p.Index, []world{e.world}, e.io)
		index = ""
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, index = positional, strconv.Itoa(n-1)
	} else if name == "@" || name == "*" {
		name, index = positional, name
	}
	values := e.lookup(e.world, name)
	if !e.spend(len(values) / bindingCost) {
		return nil
	}
	n, err := strconv.Atoi(index)
	switch {
	case index == "@":
		return values
	case index == "*":
		return []value{join(values, " ")}
	case err == nil && n >= 0 && n < len(values):
		return values[n : n+1]
	case err == nil && n >= 0 && (len(values) == 0 || values[len(values)-1].text != anyText):
		return []value{{}}
	}
	return []value{blurred(values...)}
}

// operate applies an operator with a word, as in ${name:-word} or ${name%word}.
func (e *expander) operate(name string, values []value, exp *syntax.Expansion) []value {
	word, current := e.text(exp.Word, e.world, e.io), join(values, " ")
	e.spend(len(current.text) / bytesPerStep)
	switch exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if current.text == "" || e.isUnset(name) {
			return []value{word}
		}
		return values
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if current.text == "" {
			return values
		} else if !strings.Contains(current.text, anyText) {
			return []value{word}
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return []value{e.trim(current, word.text, exp.Op)}
	}
	return []value{current.with(anyText)}
}

// isUnset reports whether neither the environment nor the line can have set a variable.
func (e *expander) isUnset(name string) bool {
	_, bound := e.bound(e.world, name)
	return !bound && !e.sourced && e.setting.Env.Get(name) == "" && syntax.ValidName(name) && name != "PWD" && name != "HOME"
}

// trim removes the prefix or suffix that pattern matches.
func (e *expander) trim(v value, pattern string, op syntax.ParExpOperator) value {
	const maxTrimmed = 512
	size := len(v.text)
	if Vague(pattern) || strings.Contains(v.text, anyText) {
		return v.with(anyText)
	} else if size > maxTrimmed || len(pattern) > maxTrimmed || !e.spend(size) {
		return lose(v)
	}
	// In these patterns a star matches slashes too.
	text, pattern := strings.ReplaceAll(v.text, "/", "\x00"), strings.ReplaceAll(pattern, "/", "\x00")
	for cut := range size + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemSmallSuffix {
			cut = size - cut
		}
		removed, kept := text[:cut], v.text[cut:]
		if op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix {
			removed, kept = text[cut:], v.text[:cut]
		}
		if matched, _ := path.Match(pattern, removed); matched {
			return v.with(kept)
		}
	}
	return v
}
