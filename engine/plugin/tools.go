package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"chi/engine/command"
	"chi/engine/script"
	"chi/engine/script/wire"
	"chi/engine/tool"
)

// Tools returns the bundles' tools, in load order. Their errors are *Errors, reported ones, or ctx's.
func (s *Set) Tools() []tool.Tool {
	var tools []tool.Tool
	s.each(wire.KindTool, func(m *member, r registration) {
		entry := tool.Tool{Name: r.Name, Description: r.Description, Schema: r.schema, Bundle: m.name}
		entry.Run = func(ctx context.Context, args json.RawMessage) (result tool.Result, err error) {
			_, err = s.invoke(ctx, m, r.claim(), wire.CallTool, args, &result.Text)
			return result, toolError(err)
		}
		if r.HasTargets {
			entry.Targets = func(ctx context.Context, args json.RawMessage) (tool.Targets, error) {
				return s.targets(ctx, m, r.claim(), args)
			}
		}
		tools = append(tools, entry)
	})
	return tools
}

func (s *Set) targets(ctx context.Context, m *member, name claim, args json.RawMessage) (tool.Targets, error) {
	var targets tool.Targets
	in, err := s.invoke(ctx, m, name, wire.CallTargets, args, &targets)
	if err != nil {
		return tool.Targets{}, err
	}
	// An optional argument that was left out gives undefined among the paths.
	targets.Paths = slices.DeleteFunc(targets.Paths, func(path string) bool { return path == "" })
	targets.Writes = in.grant.CanChangeFiles()
	return targets, nil
}

// returned is a command.Result as a script gives it.
type returned command.Result

// UnmarshalJSON reads what a command returned. A value that is neither text nor
// {prompt} is shown as JSON.
func (r *returned) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	switch value := value.(type) {
	case nil:
	case string:
		r.Text = value
	case map[string]any:
		if r.Prompt, _ = value["prompt"].(string); r.Prompt == "" {
			r.Text = string(data)
		}
	default:
		r.Text = string(data)
	}
	return nil
}

// Commands returns the bundles' commands, in load order.
func (s *Set) Commands() []command.Command {
	var commands []command.Command
	s.each(wire.KindCommand, func(m *member, r registration) {
		commands = append(commands, command.Command{
			Name: r.Name, Description: r.Description, Bundle: m.name, Anytime: r.Anytime,
			Run: func(ctx context.Context, text string) (result command.Result, err error) {
				_, err = s.invoke(ctx, m, r.claim(), wire.CallCommand, text, (*returned)(&result))
				return result, commandError(m.name, err)
			},
		})
	})
	return commands
}

// invoke finds a tool or command by name, since the VM that listed it may have been replaced.
func (s *Set) invoke(ctx context.Context, m *member, name claim, method string, input, result any) (*instance, error) {
	if err := s.revive(ctx, m); err != nil {
		return nil, attribute(m.name, err)
	}
	in, registered := s.lease(m)
	defer in.leases.Done()
	index := slices.IndexFunc(registered, func(r registration) bool { return r.claim() == name })
	if index < 0 {
		return nil, attribute(m.name, errors.New("it no longer has the "+name.kind+" "+name.name))
	}
	r, limits := registered[index], s.options.Launcher.Limits
	call := script.Call{
		Method: method, Target: r.ID, Input: input,
		What: name.kind + " " + name.name, Site: r.Site, Timeout: cmp.Or(r.Timeout, limits.Tool).Duration(),
	}
	if method == wire.CallTargets {
		call.What, call.Timeout = fmt.Sprintf("targets of %s", name.name), limits.Hook.Duration()
	}
	return in, s.call(ctx, m, in, call, result)
}
