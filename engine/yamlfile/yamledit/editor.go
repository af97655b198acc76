package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// An editor collects changes to a document's text. It may get a rare spelling
// wrong, since its result is checked.
type editor struct {
	text    []rune // YAML's columns count characters
	starts  []int  // of each line, and of one past the last
	splices []splice
	unsafe  bool // a change would also reach, or hide, what an anchor shares
}

type splice struct {
	start, end int
	text       string
}

func newEditor(text string) *editor {
	if text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n"
	}
	e := &editor{text: []rune(text), starts: []int{0}}
	for i, r := range e.text {
		if r == '\n' {
			e.starts = append(e.starts, i+1)
		}
	}
	return e
}

func (e *editor) apply() string {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range e.splices {
		out.WriteString(string(e.text[done:max(s.start, done)]) + s.text)
		done = max(s.end, done)
	}
	return out.String() + string(e.text[done:])
}

// merge sets the keys of patch in the mapping node. It adds new keys last, so
// that at one place in the text, a nested mapping's come before its parent's.
func (e *editor) merge(node, patch *yaml.Node) {
	added, flowEnd, places := &yaml.Node{Kind: yaml.MappingNode}, 0, map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		places[node.Content[i].Value] = i
	}
	if node.Style&yaml.FlowStyle != 0 {
		flowEnd = e.end(node) // before any of its values is replaced
	}
	for pair := range slices.Chunk(patch.Content, 2) {
		if at, ok := places[pair[0].Value]; ok {
			e.set(node, at, pair[1])
		} else {
			added.Content = append(added.Content, pair...)
		}
	}
	if len(added.Content) > 0 {
		e.unsafe = e.unsafe || node.Anchor != "" || hidesInherited(node, added)
		e.add(node, added, flowEnd)
		node.Content = append(node.Content, added.Content...)
	}
}

// hidesInherited reports whether an added key would hide a whole mapping that node takes in with <<.
func hidesInherited(node, added *yaml.Node) bool {
	if !slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Value == "<<" }) {
		return false
	}
	var inherited map[string]any
	if node.Decode(&inherited) != nil {
		return true
	}
	for pair := range slices.Chunk(added.Content, 2) {
		if _, isMapping := inherited[pair[0].Value].(map[string]any); isMapping {
			return true
		}
	}
	return false
}

func (e *editor) set(parent *yaml.Node, at int, value *yaml.Node) {
	key, old := parent.Content[at], parent.Content[at+1]
	switch {
	case old.Kind == yaml.MappingNode && value.Kind == yaml.MappingNode:
		e.merge(old, value)
		return
	case old.Kind != yaml.ScalarNode || old.Anchor != "":
		e.unsafe = true
	case value.Kind == yaml.ScalarNode && old.Value == value.Value:
		return
	case old.Value != "" || old.Style != 0:
		e.splices = append(e.splices, splice{e.offset(old), e.end(old), render(value, true)})
	case value.Kind == yaml.MappingNode && parent.Style&yaml.FlowStyle == 0:
		e.insertLines(key.Line, key.Column+1, value)
	default:
		colon := min(e.end(key)+1, len(e.text))
		e.splices = append(e.splices, splice{colon, colon, " " + render(value, true)})
	}
	value.LineComment = old.LineComment
	parent.Content[at+1] = value
}

func (e *editor) add(node, added *yaml.Node, flowEnd int) {
	if node.Style&yaml.FlowStyle == 0 && len(node.Content) == 0 { // a file of comments at most
		e.insertLines(len(e.starts), 0, added)
		return
	}
	if node.Style&yaml.FlowStyle == 0 {
		last := node.Content[len(node.Content)-2]
		e.insertLines(e.lastLine(last), last.Column-1, added)
		return
	}
	flow := render(added, true)
	pairs := flow[1 : len(flow)-1]
	if len(node.Content) > 0 {
		pairs = ", " + pairs
	}
	e.splices = append(e.splices, splice{flowEnd, flowEnd, pairs})
}

// insertLines writes the mapping in block style, after the given line.
func (e *editor) insertLines(after, indent int, added *yaml.Node) {
	var text strings.Builder
	for line := range strings.Lines(render(added, false) + "\n") {
		text.WriteString(strings.Repeat(" ", indent) + line)
	}
	at := e.starts[min(after, len(e.starts)-1)]
	e.splices = append(e.splices, splice{at, at, text.String()})
}

// lastLine is the last line of a block key's value.
func (e *editor) lastLine(key *yaml.Node) int {
	last := key.Line
	for number := last + 1; number < len(e.starts); number++ {
		line := string(e.text[e.starts[number-1] : e.starts[number]-1])
		content := strings.TrimLeft(line, " ")
		switch column := len(line) - len(content) + 1; {
		case content == "" || content[0] == '#':
		case column > key.Column, column == key.Column && (strings.HasPrefix(content, "- ") || strings.ContainsAny(content[:1], "]}")):
			last = number
		default:
			return last
		}
	}
	return last
}

func (e *editor) offset(node *yaml.Node) int {
	return min(e.starts[min(node.Line, len(e.starts))-1]+node.Column-1, len(e.text))
}

// end is the offset just past a scalar, or past the last value of a flow mapping.
func (e *editor) end(node *yaml.Node) int {
	start := e.offset(node)
	switch {
	case start == len(e.text):
		return start
	case node.Kind == yaml.ScalarNode && node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return start + 2 + slices.Index(e.text[start+1:], e.text[start])
	case node.Kind == yaml.ScalarNode:
		return min(start+len([]rune(node.Value)), len(e.text))
	case len(node.Content) == 0:
		return start + 1
	}
	last := node.Content[len(node.Content)-1]
	end := e.end(last)
	switch last.Kind {
	case yaml.MappingNode:
		end += 1 + slices.Index(e.text[end:], '}')
	case yaml.SequenceNode:
		end += 1 + slices.Index(e.text[end:], ']')
	}
	return end
}

func render(node *yaml.Node, flow bool) string {
	styled := *node
	if flow && node.Kind != yaml.ScalarNode {
		styled.Style = yaml.FlowStyle
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(&styled) // a failure shows when the result is checked
	_ = encoder.Close()
	return strings.TrimSuffix(out.String(), "\n")
}
