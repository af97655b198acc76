package source

import (
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chi/engine/hint"
)

// The variables that carry the values of {url} and {bundle_dir}.
const (
	urlVariable       = "CHI_CONTEXT_URL"
	bundleDirVariable = "CHI_BUNDLE_DIR"
)

// fillTemplate replaces each placeholder in a bundle's command with a reference
// to its variable, quoted to be one word where it stands. The values themselves
// are never part of the command line, so the shell cannot take them for code.
func fillTemplate(template string, variables map[string]string) (string, error) {
	var filled strings.Builder
	var file *syntax.File
	copied := 0
	// An escaped brace and the shell's own ${url} are matched only to be passed over.
	for _, span := range regexp.MustCompile(`\\[\\{$]|\$\{|\{\w+\}`).FindAllStringIndex(template, -1) {
		placeholder := template[span[0]:span[1]]
		variable, known := variables[placeholder]
		if !known {
			continue
		}
		if file == nil {
			var err error
			if file, err = syntax.NewParser().Parse(strings.NewReader(template), "cmd"); err != nil {
				return "", fmt.Errorf("the command is not valid shell: %w", err)
			}
		}
		form := referenceAt(file, uint(span[0]))
		if form == "" {
			return "", hint.With(fmt.Errorf("%s is in a quoted here-document, where it cannot be filled in", placeholder),
				"take the quotes off the delimiter, or pass it as an argument")
		}
		filled.WriteString(template[copied:span[0]])
		fmt.Fprintf(&filled, form, variable)
		copied = span[1]
	}
	return filled.String() + template[copied:], nil
}

// referenceAt returns the format of a variable's reference for the innermost
// quoting around offset, or "" if nothing expands there.
func referenceAt(file *syntax.File, offset uint) string {
	const bare, quoted = `"${%s}"`, `${%s}`
	holds := func(node syntax.Node) bool { return node.Pos().Offset() <= offset && offset < node.End().Offset() }
	form := bare
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if holds(node) {
				form = bare
			}
		case *syntax.DblQuoted:
			if holds(node) {
				form = quoted
			}
		case *syntax.SglQuoted:
			if holds(node) && node.Dollar {
				form = `'` + bare + `$'`
			} else if holds(node) {
				form = `'` + bare + `'`
			}
		case *syntax.Redirect:
			if node.Hdoc != nil && holds(node.Hdoc) {
				form = hereDocumentForm(node.Word, quoted)
			}
		}
		return true
	})
	return form
}

func hereDocumentForm(delimiter *syntax.Word, expanding string) string {
	if text := delimiter.Lit(); text == "" || strings.Contains(text, `\`) {
		return ""
	}
	return expanding
}
