package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
	extast "github.com/yuin/goldmark/v2/extension/ast"

	"chi/cmd/chi/internal/tui/style"
	"chi/engine/plain"
)

func (r renderer) inlines(parent ast.Node) string {
	if r.depth > 2*maxDepth {
		return r.flat(parent)
	}
	var text strings.Builder
	for child := range parent.Children() {
		text.WriteString(r.deeper().inline(child))
	}
	return text.String()
}

// inline cleans whatever the parser decodes: &#27; is an escape character by then.
func (r renderer) inline(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Text:
		text := plain.Clean(node.Value.Value(r.source))
		if node.SoftLineBreak() || node.HardLineBreak() { // a model that breaks a line means it
			text += "\n"
		}
		return text
	case *ast.CodeSpan:
		return style.Accent.Paint(plain.Clean(node.Value.Value(r.source)))
	case *ast.Emphasis:
		return style.Italic.Paint(r.inlines(node))
	case *ast.Strong:
		return style.Bold.Paint(r.inlines(node))
	case *extast.Strikethrough:
		return style.Struck.Paint(r.inlines(node))
	case *ast.Link:
		return link(r.inlines(node), node.Destination.Value(r.source))
	case *ast.Image:
		return link(r.inlines(node), node.Destination.Value(r.source))
	case *ast.AutoLink:
		return link("", node.Label.Value(r.source))
	case *ast.RawHTML:
		return plain.Clean(node.Value.Str(r.source))
	}
	return r.inlines(node)
}

// link spells the address out, so that a label cannot hide where it leads.
func link(label, address string) string {
	address = plain.Clean(address)
	if label == "" || ansi.Strip(label) == address {
		return style.Underline.Paint(address)
	}
	return style.Underline.Paint(label) + style.Dim.Paint(" ("+address+")")
}

// flat returns the text below node, without its structure.
func (r renderer) flat(node ast.Node) string {
	var text strings.Builder
	_ = ast.Walk(node, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, isCode := node.(*ast.CodeBlock); entering && isCode {
			text.WriteString(block.Value.Str(r.source))
		} else if entering && !node.HasChildren() {
			text.WriteString(renderer{source: r.source}.inline(node) + " ")
		}
		return ast.WalkContinue, nil
	})
	return text.String()
}
