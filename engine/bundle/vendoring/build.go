package vendoring

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"chi/engine/bundle/tree"
	"chi/engine/script/imports"
)

const licenceFile = imports.VendorFolder + "LICENSES.txt"

// moduleBanner keeps the author's type checker off code that is not theirs.
const moduleBanner = banner + "\n// @ts-nocheck"

// metafile is what esbuild tells of a build. Its paths are relative to the bundle.
type metafile struct {
	Inputs map[string]struct {
		Format  string
		Imports []struct {
			Path, Original string
			External       bool
		}
	}
	Outputs map[string]struct{ EntryPoint string }
}

// build makes one module of each wanted specifier. What several of them share
// goes in a module of its own, so that a package's state exists once.
func build(dir string, wanted map[string]string) (Report, error) {
	report := Report{Files: tree.Tree{}}
	if len(wanted) == 0 {
		return report, nil
	}
	var entries []api.EntryPoint
	for _, specifier := range slices.Sorted(maps.Keys(wanted)) {
		entries = append(entries, api.EntryPoint{InputPath: specifier, OutputPath: specifier})
	}
	resolver := resolver{dir: dir, importers: wanted}
	result := api.Build(api.BuildOptions{
		EntryPointsAdvanced: entries,
		Plugins:             []api.Plugin{{Name: "packages", Setup: resolver.setup}},
		AbsWorkingDir:       dir,
		Outdir:              imports.VendorFolder,
		ChunkNames:          "_shared-[hash]", // no package's name starts with _
		Bundle:              true,
		Splitting:           true,
		Metafile:            true,
		Format:              api.FormatESModule,
		// A bundle is most like a web worker: it has neither Node's modules nor a DOM. So the
		// browser field, whose builds tend to want a DOM, is passed over.
		Platform:      api.PlatformNeutral,
		Conditions:    []string{"worker", "browser", "module"},
		MainFields:    []string{"module", "main"},
		Define:        map[string]string{"process.env.NODE_ENV": `"production"`, "global": "globalThis"},
		TsconfigRaw:   "{}",
		Banner:        map[string]string{"js": moduleBanner},
		LegalComments: api.LegalCommentsEndOfFile,
		LogLevel:      api.LogLevelSilent,
	})
	if err := firstError(result); err != nil {
		return Report{}, err
	}
	var meta metafile
	if err := json.Unmarshal([]byte(result.Metafile), &meta); err != nil {
		return Report{}, err
	}
	for _, output := range result.OutputFiles {
		name, err := filepath.Rel(dir, output.Path)
		if err != nil {
			return Report{}, err
		}
		if path.Ext(name) != ".js" { // a style sheet that a package imports
			continue
		}
		report.Files[name] = tree.File{Data: output.Contents}
		_, isWanted := wanted[strings.TrimSuffix(strings.TrimPrefix(name, imports.VendorFolder), ".js")]
		if isWanted && meta.Inputs[meta.Outputs[name].EntryPoint].Format == "cjs" {
			wrapCommonJS(report.Files, name)
		}
	}
	var err error
	if report.Packages, err = findPackages(dir, meta); err != nil {
		return Report{}, err
	}
	report.Files[licenceFile] = tree.File{Data: licences(report.Packages)}
	report.Warnings = warnings(dir, meta, report.Packages)
	return report, nil
}

// wrapCommonJS lets a bundle import a CommonJS package's members by name. They are known only
// once it runs, so its module has just a default export, which this hands on as CommonJS again.
func wrapCommonJS(files tree.Tree, name string) {
	inner := strings.TrimSuffix(name, ".js") + ".commonjs.js"
	files[inner] = files[name]
	files[name] = tree.File{Data: fmt.Appendf(nil, "%s\nimport exported from %q;\nmodule.exports = exported;\n", moduleBanner, "./"+path.Base(inner))}
}

func warnings(dir string, meta metafile, packages []Package) []string {
	var found []string
	for name, input := range meta.Inputs {
		for _, imported := range input.Imports {
			if module, ok := strings.CutPrefix(imported.Path, absentNamespace+":"); ok {
				found = append(found, fmt.Sprintf("%s may ask for Node's %s; if it does, it throws", ownerOf(filepath.Join(dir, name)).Name, module))
			}
		}
	}
	for _, p := range packages {
		if p.License == "" && p.notices == "" {
			found = append(found, p.Name+" states no licence; make sure that you may pass it on")
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
