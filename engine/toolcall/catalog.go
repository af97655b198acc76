package toolcall

import (
	"fmt"
	"slices"
	"strings"

	"chi/engine/choice"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/tool"
)

// A Catalog is the tools of one session. It is safe for concurrent use, as long as Own does not change.
type Catalog struct {
	Own     []tool.Tool
	Plugins *plugin.Set
	Choices *choice.Chooser
}

// all returns every tool that exists now, chi's own first. One of chi's yields to a bundle's of the same name.
func (c *Catalog) all() []tool.Tool {
	theirs := c.Plugins.Tools()
	tools := make([]tool.Tool, 0, len(c.Own)+len(theirs))
	for _, own := range c.Own {
		if !slices.ContainsFunc(theirs, func(other tool.Tool) bool { return other.Name == own.Name }) {
			tools = append(tools, own)
		}
	}
	return append(tools, theirs...)
}

// Offered describes the tools that current allows, for a request.
func (c *Catalog) Offered(current *choice.Choice) []model.ToolSpec {
	var offered []model.ToolSpec
	for _, known := range c.all() {
		if current.Allows(known.Name) {
			offered = append(offered, model.ToolSpec{Name: known.Name, Description: known.Description, Parameters: known.Schema.JSON()})
		}
	}
	return offered
}

func (c *Catalog) find(name string) (tool.Tool, error) {
	var offered []string
	for _, known := range c.all() {
		switch allowed := c.Choices.Current().Allows(known.Name); {
		case known.Name == name && allowed:
			return known, nil
		case known.Name == name && c.Choices.Current().InToolkit(name):
			return tool.Tool{}, deny("a bundle has taken " + name + " out of the tools on offer")
		case known.Name == name:
			return tool.Tool{}, deny("the toolkit of this session does not include " + name)
		case allowed:
			offered = append(offered, known.Name)
		}
	}
	err := fmt.Errorf("there is no tool named %q", plain.Clip(name, 100))
	var off []string
	for _, fault := range c.Plugins.Faults() {
		off = append(off, hint.Text(fault)) // an error has room for one hint, and each of these has its own
	}
	if len(off) > 0 {
		err = fmt.Errorf("%w, and not running: %s", err, strings.Join(off, "\n"))
	}
	return tool.Tool{}, hint.With(err, "the tools are: %s", strings.Join(offered, ", "))
}
