package vendoring

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"chi/engine/bundle"
	"chi/engine/bundle/tree"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/script/imports"
)

const ownNamespace = "own"

// findImports follows the imports of the plugin, hooks and providers. It returns
// each specifier of a package, with the first file by name that imports it.
func findImports(manifest *bundle.Manifest, files tree.Tree) (map[string]string, error) {
	entries := append(manifest.Paths(bundle.PluginFile), manifest.Paths(bundle.HookFile)...)
	for _, provider := range manifest.Providers {
		if bundle.IsModule(provider.Script) {
			entries = append(entries, provider.Script)
		}
	}
	var root strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&root, "import %q;\n", "./"+entry)
	}
	f := finder{files: files, found: map[string]string{}}
	result := api.Build(api.BuildOptions{
		Stdin:   &api.StdinOptions{Contents: root.String(), Sourcefile: bundle.ManifestFile},
		Plugins: []api.Plugin{{Name: "find", Setup: f.setup}},
		Bundle:  true, Format: api.FormatESModule, Platform: api.PlatformNeutral, AbsWorkingDir: "/", LogLevel: api.LogLevelSilent,
	})
	return f.found, firstError(result)
}

// A finder shows esbuild the bundle's own modules, and notes what else they import.
type finder struct {
	files tree.Tree

	mu    sync.Mutex
	found map[string]string
}

func (f *finder) setup(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: ".*"}, f.resolve)
	build.OnLoad(api.OnLoadOptions{Filter: ".*", Namespace: ownNamespace}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		text, loader := plain.Text(f.files[args.Path].Data), api.LoaderJS
		if strings.HasSuffix(args.Path, "ts") {
			loader = api.LoaderTS
		}
		return api.OnLoadResult{Contents: &text, Loader: loader}, nil
	})
}

func (f *finder) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	switch {
	case args.Kind == api.ResolveJSRequireCall: // a bundle has no require, so this loads nothing
	case imports.IsRelative(args.Path):
		candidates := imports.Candidates(args.Path, args.Importer)
		for _, file := range candidates {
			if _, exists := f.files[file]; exists {
				followed := (bundle.IsModule(file) || path.Ext(file) == ".cjs") && !strings.HasPrefix(file, imports.VendorFolder)
				return api.OnResolveResult{Path: file, Namespace: ownNamespace, External: !followed}, nil
			}
		}
		return refuse(hint.With(fmt.Errorf("cannot import %q: there is no %s", args.Path, candidates[0]), "add the file, or correct its name"))
	case imports.IsPackage(args.Path):
		f.mu.Lock()
		defer f.mu.Unlock()
		if first, seen := f.found[args.Path]; !seen || args.Importer < first {
			f.found[args.Path] = args.Importer
		}
	default:
		return refuse(hint.With(fmt.Errorf("cannot import %q", args.Path), "%s", imports.Instead(args.Path)))
	}
	return api.OnResolveResult{External: true}, nil
}

// refuse fails an import with an error that firstError gives back whole.
func refuse(err error) (api.OnResolveResult, error) {
	return api.OnResolveResult{Errors: []api.Message{{Text: err.Error(), Detail: err}}}, nil
}

func firstError(result api.BuildResult) error {
	if len(result.Errors) == 0 {
		return nil
	}
	message := result.Errors[0]
	err, ok := message.Detail.(error)
	if !ok {
		err = errors.New(strings.ReplaceAll(message.Text, ownNamespace+":", ""))
	}
	if at := message.Location; at != nil && at.File != bundle.ManifestFile {
		return fmt.Errorf("%s:%d: %w", strings.TrimPrefix(at.File, ownNamespace+":"), at.Line, err)
	}
	return err
}
