package vendoring

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"chi/engine/hint"
	"chi/engine/script/imports"
)

// The modules that stand for one of Node's.
const (
	absentNamespace = "absent" // it throws
	emptyNamespace  = "empty"  // it exports nothing
)

// A resolver decides what becomes of the imports that node_modules cannot meet.
type resolver struct {
	dir string
	// importers holds, for each wanted specifier, a file of the bundle that imports it.
	importers map[string]string
}

// ownLookup marks a resolver's own question to esbuild, which it must not answer itself.
type ownLookup struct{}

func (r resolver) setup(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: `^[^./]`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		isEntry := args.Kind == api.ResolveEntryPoint
		if args.PluginData != nil || !isEntry && !imports.IsNode(args.Path) {
			return api.OnResolveResult{}, nil
		}
		options := api.ResolveOptions{ResolveDir: args.ResolveDir, Kind: args.Kind, PluginData: ownLookup{}}
		if isEntry {
			options.Kind = api.ResolveJSImportStatement
		}
		// A package such as events or buffer, if it is installed, stands in for Node's module of that name.
		switch found := build.Resolve(strings.TrimPrefix(args.Path, "node:"), options); {
		case len(found.Errors) == 0:
			return api.OnResolveResult{Path: found.Path, Namespace: found.Namespace}, nil
		case isEntry:
			return refuse(r.notFound(args.Path))
		}
		return r.resolveNode(args)
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".*", Namespace: absentNamespace}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		return api.OnLoadResult{Contents: new(fmt.Sprintf("throw new Error(%q);", "a package needs Node's "+args.Path+", which a bundle does not have"))}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".*", Namespace: emptyNamespace}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
		return api.OnLoadResult{Contents: new("module.exports = {};")}, nil
	})
}

func (r resolver) notFound(specifier string) error {
	name := imports.Package(specifier)
	if installed, ok := readPackage(filepath.Join(r.dir, "node_modules", name)); ok {
		return hint.With(fmt.Errorf("%s: cannot import %q: %s %s has no such module outside Node", r.importers[specifier], specifier, name, installed.Version),
			"see what its package.json exports")
	}
	return hint.With(fmt.Errorf("%s: cannot import %q: it is not in node_modules", r.importers[specifier], specifier), "%s", imports.Instead(specifier))
}

// resolveNode handles a package's import of one of Node's modules. A require or
// an import() may never run, or may be caught, so it fails only when it does.
func (r resolver) resolveNode(args api.OnResolveArgs) (api.OnResolveResult, error) {
	owner, module := ownerOf(args.Importer), strings.TrimPrefix(args.Path, "node:")
	switch {
	case owner.doesWithout(args.Path):
		return api.OnResolveResult{Path: module, Namespace: emptyNamespace}, nil
	case args.Kind != api.ResolveJSImportStatement:
		return api.OnResolveResult{Path: module, Namespace: absentNamespace}, nil
	}
	return refuse(hint.With(fmt.Errorf("%s needs Node's %s, which a bundle does not have", owner.Name, module),
		"choose a package that runs in a browser; files, processes and the network are ctx.fs, ctx.process and ctx.fetch"))
}
