package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// maxWorlds bounds how many branches are followed apart.
const maxWorlds = 8

// A world is one state that the shell may be in. It is never changed in place.
type world struct {
	dir     string
	vars    *binding
	errexit bool // set -e
	astray  bool // dir is unknown only because the analysis met a limit
}

// Names of bindings that no script can spell.
const (
	positional  = "@"
	dirStack    = " pushd"
	newProcess  = " exec" // older bindings are visible only if they are exported
	bindingCost = 32      // bindings passed in one step
)

// A binding gives a variable its values: one, or an array's. It hides older ones.
type binding struct {
	name   string
	values []value
	// exported is true for an assignment that precedes a command.
	exported bool
	older    *binding
	count    int // of this and all older bindings
}

func (b *binding) length() int {
	if b == nil {
		return 0
	}
	return b.count
}

func (w world) push(b binding) world {
	b.older, b.count = w.vars, w.vars.length()+1
	w.vars = &b
	return w
}

// An outcome holds the worlds after a command, by its exit status.
type outcome struct{ ok, failed []world }

func either(worlds []world) outcome { return outcome{worlds, worlds} }

func (a *analyzer) assign(w world, name string, values ...value) world {
	a.spend(len(values))
	// Repeating a recent assignment changes nothing, so that a loop's worlds settle.
	for b := w.vars; b != nil && b.name != newProcess && w.vars.count-b.count < bindingCost; b = b.older {
		if b.name == name && slices.Equal(b.values, values) {
			return w
		} else if b.name == name {
			break
		}
	}
	a.assigned[name] = true
	return w.push(binding{name: name, values: values})
}

// export sets a variable for the commands that run in the returned world.
func (a *analyzer) export(w world, name string, values ...value) world {
	a.assigned[name] = true
	return w.push(binding{name: name, values: values, exported: true})
}

// bound returns what the line itself has put in a variable.
func (a *analyzer) bound(w world, name string) (values []value, found bool) {
	if !a.assigned[name] {
		return nil, false
	}
	inherited := false
	for b := w.vars; b != nil; b = b.older {
		if b.count%bindingCost == 0 && !a.spend(1) {
			break
		}
		if b.name != name {
			inherited = inherited || b.name == newProcess
			continue
		}
		if _, inEnv := a.setting.Env.Lookup(name); inherited && !b.exported && !a.exported[name] && !inEnv {
			return []value{unknown()}, true
		}
		return b.values, true
	}
	return nil, false
}

// lookup returns a variable's values. Of the environment it trusts only the
// variables that name well-known folders.
func (a *analyzer) lookup(w world, name string) []value {
	if name == "PWD" {
		return []value{literal(w.dir)}
	}
	if values, found := a.bound(w, name); found {
		return values
	}
	text, dirs := a.setting.Env.Get(name), a.setting.Dirs
	switch {
	case name == "HOME" && text == "":
		text = dirs.Home
	case name == "XDG_CONFIG_HOME" && text == "":
		text = filepath.Dir(dirs.Config)
	case name == "XDG_STATE_HOME" && text == "":
		text = filepath.Dir(dirs.State)
	case name == "HOME", name == "TMPDIR", strings.HasPrefix(name, "XDG_"):
	case name == "IFS":
		text = " \t\n"
	case name == "SHELL", name == "BASH":
		text = "/bin/bash"
	case slices.Contains([]string{"$", "!", "?", "#", "RANDOM", "PPID", "UID", "USER", "LOGNAME", "HOSTNAME"}, name):
		text = anyName
	default:
		text = anyText
	}
	return []value{literal(text)}
}

// union joins sets of worlds. Past maxWorlds it blurs first their variables,
// then their folders.
func (a *analyzer) union(x, y []world) []world {
	if len(x) == 0 {
		return y
	}
	all := slices.Clip(x)
	for _, w := range y {
		if !slices.Contains(all, w) {
			all = append(all, w)
		}
	}
	if len(all) <= maxWorlds {
		return all
	}
	var byDir []world
	for _, w := range all {
		i := slices.IndexFunc(byDir, func(other world) bool { return other.dir == w.dir })
		switch {
		case i >= 0:
			byDir[i] = a.blur(byDir[i], w)
		case len(byDir) < maxWorlds:
			byDir = append(byDir, w)
		default:
			byDir[maxWorlds-1] = a.blur(byDir[maxWorlds-1], w)
		}
	}
	return byDir
}

// blur returns a world in which all that differs between x and y is unknown.
func (a *analyzer) blur(x, y world) world {
	var names []string
	xs, ys := x.vars, y.vars
	for xs != ys && a.spend(1) {
		if xs.length() < ys.length() {
			xs, ys = ys, xs
		}
		names, xs = append(names, xs.name), xs.older
	}
	both := world{dir: x.dir, vars: xs, errexit: x.errexit && y.errexit, astray: x.astray || y.astray}
	if x.dir != y.dir {
		both = both.strayed()
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		values, other := a.lookup(x, name), a.lookup(y, name)
		if !slices.Equal(values, other) {
			values = []value{lose(slices.Concat(values, other)...)}
		}
		both = both.push(binding{name: name, values: values})
	}
	return both
}

// strayed returns the world with its folder lost to a limit.
func (w world) strayed() world {
	w.dir, w.astray = anyText, true
	return w
}

func (a *analyzer) merge(x, y outcome) outcome {
	return outcome{a.union(x.ok, y.ok), a.union(x.failed, y.failed)}
}

func (a *analyzer) after(o outcome) []world { return a.union(o.ok, o.failed) }

// each runs a step in every world, and merges what comes of it.
func (a *analyzer) each(worlds []world, step func(world) outcome) outcome {
	var all outcome
	for _, w := range worlds {
		all = a.merge(all, step(w))
	}
	return all
}
