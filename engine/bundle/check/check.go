// Package check finds what is wrong with an author's folder without running
// any of it, explains the faults of a load, and mends the manifest's lists and hashes.
package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/bundle"
	"chi/engine/bundle/tree"
	"chi/engine/hint"
	"chi/engine/hook"
	"chi/engine/yamlfile"
)

const manifestFile = bundle.ManifestFile

// A folder is a bundle's source under inspection.
type folder struct {
	registry bundle.Registry
	files    tree.Tree
	manifest *bundle.Manifest // nil if it could not be read
	keyLines map[string]int   // of the manifest's top keys, once at has needed them
	findings []Finding
}

// Folder returns the findings for the absolute path dir, by file and line. The
// registry supplies the limits, the PATH and the names that are taken.
func Folder(registry bundle.Registry, dir string) []Finding {
	f := open(dir)
	if f.registry = registry; f.manifest != nil {
		f.checkListed()
		f.checkRules()
		f.checkUnlisted()
		f.checkNames()
		f.checkUnusedPermissions()
		for _, need := range registry.MissingNeeds(f.manifest) {
			f.add(Warn, CodeMissingNeed, manifestFile, f.at("needs", need.Missing()))
		}
	}
	slices.SortStableFunc(f.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return f.findings
}

func open(dir string) *folder {
	f := &folder{}
	if err := bundle.CheckFolder(dir); err != nil {
		f.add(Error, bundle.CodeManifest, manifestFile, err)
		return f
	}
	var err error
	if f.files, err = tree.Read(os.DirFS(dir)); err != nil {
		f.add(Error, CodeSource, manifestFile, fmt.Errorf("the folder cannot be installed: %w", err))
		return f
	}
	var faults []bundle.Fault
	f.manifest, faults = bundle.InspectManifest(manifestFile, f.files[manifestFile].Data)
	for _, fault := range faults {
		f.add(Error, fault.Code, manifestFile, fault.Err)
	}
	if f.manifest != nil {
		f.manifest.FindMemories(slices.Collect(maps.Keys(f.files)))
		for _, warning := range f.manifest.Warnings {
			f.add(Warn, CodeUnknownKey, manifestFile, warning)
		}
	}
	return f
}

func (f *folder) add(level Level, code, file string, err error) {
	if err != nil {
		f.findings = append(f.findings, fromError(level, code, file, err))
	}
}

// at is an error at one of the manifest's top keys.
func (f *folder) at(key, message string) error {
	if f.keyLines == nil {
		f.keyLines = map[string]int{}
		if file, err := yamlfile.Parse(manifestFile, f.files[manifestFile].Data); err == nil {
			entries, _ := file.Root.Entries()
			for _, entry := range entries {
				f.keyLines[entry.Key] = entry.Value.Line()
			}
		}
	}
	return &yamlfile.Problem{File: manifestFile, Line: f.keyLines[key], Message: message}
}

func (f *folder) checkListed() {
	for _, listed := range f.manifest.Listed {
		file, ok := f.files[listed.Path]
		if !ok {
			f.add(Error, CodeMissingFile, manifestFile, listed.Missing(manifestFile))
			continue
		}
		f.add(Error, CodeHash, manifestFile, listed.CheckHash(manifestFile, file.Data))
		if err := f.registry.CheckSize(listed, file.Data); err != nil {
			f.add(Error, CodeTooLarge, listed.Path, err)
		} else if listed.Kind == bundle.ScriptFile && bundle.IsProgram(file.Data) {
			f.add(Warn, CodeNotExecutable, listed.Path, checkProgram(listed.Path, file))
		}
	}
}

func checkProgram(path string, file tree.File) error {
	switch first, _, _ := bytes.Cut(file.Data, []byte("\n")); {
	case bytes.HasPrefix(first, []byte("#!")) && bytes.HasSuffix(first, []byte("\r")):
		return hint.With(errors.New("its #! line ends in CRLF, so it cannot be run"), "save it with LF line endings")
	case !file.Executable:
		return hint.With(errors.New("it lacks its run bit, which a dev install needs"), "chmod +x %s", path)
	}
	return nil
}

// unlisted returns the files that look like part of the bundle, and are not.
func (f *folder) unlisted() []bundle.Listed {
	listed := map[string]bool{}
	for _, file := range f.manifest.Listed {
		listed[file.Path] = true
	}
	var unlisted []bundle.Listed
	for _, path := range slices.Sorted(maps.Keys(f.files)) {
		if kind := bundle.KindByPath(path); kind != "" && !listed[path] {
			unlisted = append(unlisted, bundle.Listed{Path: path, Kind: kind})
		}
	}
	return unlisted
}

// canList reports whether Fix knows all that it takes to list the file.
func (f *folder) canList(file bundle.Listed) bool {
	switch {
	case len(f.manifest.Includes) > 0:
		return false
	case file.Kind == bundle.PluginFile:
		_, hasTypeScript := f.files["plugin.ts"]
		return f.manifest.Plugin == nil && (file.Path == "plugin.ts" || !hasTypeScript)
	case file.Kind == bundle.HookFile:
		return eventOf(file) != ""
	}
	return true
}

// eventOf returns the event that a hook's file is named after, or "".
func eventOf(file bundle.Listed) string {
	if stem := strings.TrimSuffix(file.Name(), filepath.Ext(file.Path)); slices.Contains(hook.Names(), stem) {
		return stem
	}
	return ""
}

func (f *folder) checkUnlisted() {
	for _, file := range f.unlisted() {
		fix := "remove it, or move it out of the bundle"
		if f.canList(file) {
			fix = "run chi bundle check --fix"
		} else if file.Kind == bundle.HookFile {
			fix = fmt.Sprintf("add it under hooks: as %s: {event: EVENT}", file.Name())
		}
		f.add(Warn, CodeUnlistedFile, file.Path, hint.With(errors.New("the manifest does not list it, so it is neither installed nor loaded"), "%s", fix))
	}
}

func (f *folder) checkNames() {
	// The source of a shipped bundle has every right to its name.
	if err := f.registry.CheckName(f.manifest.Name); err != nil && !f.registry.IsShipped(f.manifest.Name, f.files) {
		f.add(Warn, CodeNameClash, manifestFile, hint.With(f.at("name", err.Error()), "%s", hint.Of(err)))
	}
	for _, name := range f.manifest.Includes {
		if !slices.Contains(f.registry.ShippedNames(), name) {
			problem := f.at("includes", name+" is not a shipped bundle, so the profile installs only where it already is")
			f.add(Warn, CodeInclude, manifestFile, hint.With(problem, "check the name, or tell users to install it first"))
		}
	}
}
