package scripted

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"chi/engine/model"
	"chi/engine/plain"
)

// ErrNothingRecorded is the error for a script of a run in which the model took no step.
var ErrNothingRecorded = errors.New("the model was not asked")

// A Recorder passes requests on to another provider, and keeps its answers for a script.
type Recorder struct {
	provider model.Provider

	mu    sync.Mutex
	steps []step
}

// NewRecorder returns a Recorder of provider.
func NewRecorder(provider model.Provider) *Recorder { return &Recorder{provider: provider} }

// Generate implements [model.Provider]. A step holds one call, so an answer with several becomes several steps.
func (r *Recorder) Generate(ctx context.Context, request model.Request, progress func(model.Progress)) (model.Reply, error) {
	reply, err := r.provider.Generate(ctx, request, progress)
	if err != nil {
		return reply, err
	}
	steps := []step{{Say: reply.Message.Text}}
	if len(request.Tools) == 0 {
		steps[0] = step{Aside: cmp.Or(reply.Message.Text, " ")}
	}
	for i, call := range reply.Message.Calls {
		if i > 0 {
			steps = append(steps, step{})
		}
		decoder := json.NewDecoder(bytes.NewReader(call.Args))
		decoder.UseNumber()
		steps[i].Call = call.Name
		_ = decoder.Decode(&steps[i].Args) // a call whose arguments are no object is played without any
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps = append(r.steps, steps...)
	return reply, nil
}

// Script returns the file that plays the answers so far, under a comment. In it, a dot
// stands for the working folder cwd, since a replay has another.
func (r *Recorder) Script(comment, cwd string) ([]byte, error) {
	r.mu.Lock()
	steps := slices.Clone(r.steps)
	r.mu.Unlock()
	if len(steps) == 0 {
		return nil, ErrNothingRecorded
	}
	// If no request offered tools, these were the turn's own answers.
	onlyAsides := !slices.ContainsFunc(steps, func(s step) bool { return s.Aside == "" })

	list := &yaml.Node{Kind: yaml.SequenceNode, HeadComment: plain.Line(comment, 300)}
	for _, s := range steps {
		if onlyAsides {
			s = step{Say: s.Aside}
		}
		entry := &yaml.Node{Kind: yaml.MappingNode}
		add := func(key string, value any, wanted bool) {
			if wanted {
				entry.Content = append(entry.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, nodeOf(value, cwd))
			}
		}
		add("aside", s.Aside, s.Aside != "")
		add("say", s.Say, s.Say != "" || s.Call == "" && s.Aside == "")
		add("call", s.Call, s.Call != "")
		add("args", s.Args, len(s.Args) > 0)
		list.Content = append(list.Content, entry)
	}
	return yaml.Marshal(list)
}

// nodeOf spells decoded JSON as JSON would, which YAML reads back unchanged.
func nodeOf(value any, cwd string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case string:
		node.Style, node.Value = yaml.DoubleQuotedStyle, strings.ReplaceAll(value, cwd, ".")
	case []any:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item, cwd))
		}
	case map[string]any:
		node.Kind, node.Style = yaml.MappingNode, yaml.FlowStyle
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key, cwd), nodeOf(value[key], cwd))
		}
	default:
		text, _ := json.Marshal(value) // a number, a boolean or null
		node.Value = string(text)
	}
	return node
}
