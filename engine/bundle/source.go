package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/bundle/tree"
	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/yamlfile"
)

// ErrUsage is wrapped by errors that call for another command line, and exit status 2.
var ErrUsage = errors.New("usage")

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{e.error, ErrUsage} }

// A Source is a bundle in memory, ready to install.
type Source struct {
	Manifest *Manifest
	Origin   Origin
	// Warnings are the manifest's. Install's Report repeats them.
	Warnings []*yamlfile.Problem

	manifestName string    // for messages
	files        tree.Tree // the manifest and all that it lists
	unlisted     []string
}

// Open reads a folder, an archive, a git URL or a shipped bundle. A relative
// path is taken from cwd, and a shipped name wins over a folder of that name.
func (r Registry) Open(ctx context.Context, source, cwd string) (*Source, error) {
	if source == "" {
		return nil, usageError{errors.New("the source is empty")}
	}
	if r.ships(source) {
		return r.openShipped(source)
	}
	path := fspath.Abs(source, cwd, r.Dirs.Home)
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return r.OpenFolder(path)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return nil, r.unknownSource(source)
	}
	return nil, err
}

func (r Registry) unknownSource(source string) error {
	err := fmt.Errorf("%q is no folder, archive, git URL or shipped bundle", plain.Clip(source, 200))
	if shipped := r.ShippedNames(); IsName(source) && len(shipped) > 0 {
		return hint.With(err, "the shipped bundles are %s", strings.Join(shipped, ", "))
	}
	return hint.With(err, "check the path")
}

// OpenFolder is Open for the absolute path of a folder.
func (r Registry) OpenFolder(dir string) (*Source, error) {
	// Before the walk, so that a mistyped path is not read for nothing.
	if has := func(name string) bool { return exists(filepath.Join(dir, name)) }; !has(ManifestFile) {
		return nil, noManifest(dir, has)
	}
	files, err := tree.Read(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return r.newSource(Origin{Kind: FromFolder, Location: fspath.Resolve(dir)}, filepath.Join(dir, ManifestFile), files)
}

func (r Registry) openShipped(name string) (*Source, error) {
	folder, err := fs.Sub(r.Shipped, name)
	if err != nil {
		return nil, err
	}
	files, err := tree.Read(folder)
	if err != nil {
		return nil, err
	}
	return r.newSource(Origin{Kind: FromShipped, Location: name}, name+"/"+ManifestFile, files)
}

func (r Registry) newSource(origin Origin, manifestName string, files tree.Tree) (*Source, error) {
	if has := func(name string) bool { return files[name].Data != nil }; !has(ManifestFile) {
		return nil, noManifest(origin.Source(), has)
	}
	manifest, err := ParseManifest(manifestName, files[ManifestFile].Data)
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(files))
	manifest.FindMemories(paths)
	src := &Source{
		Manifest: manifest, Origin: origin, Warnings: manifest.Warnings,
		manifestName: manifestName, files: tree.Tree{ManifestFile: files[ManifestFile]},
	}
	for _, listed := range manifest.Listed {
		file, ok := files[listed.Path]
		if !ok {
			return nil, missingFile(manifestName, listed)
		}
		if limit := r.limit(listed); int64(len(file.Data)) > limit {
			return nil, hint.With(fmt.Errorf("%s is %w: the limit is %s", listed.Path, disk.ErrTooLarge, disk.Size(limit)), "split it up, or leave it out")
		}
		file.Executable = listed.Kind == ScriptFile && (file.Executable || IsProgram(file.Data))
		src.files[listed.Path] = file
	}
	src.unlisted = slices.DeleteFunc(paths, func(path string) bool { return src.files[path].Data != nil || KindByPath(path) == "" })
	return src, nil
}

// IsProgram reports whether data starts like a script with #!, or a binary for Linux or macOS.
func IsProgram(data []byte) bool {
	start := string(data[:min(len(data), 4)])
	return strings.HasPrefix(start, "#!") || slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, start)
}

// KindByPath returns the kind that a file at the slash path is meant to be, or "" for none.
func KindByPath(path string) Kind {
	folder, name := filepath.Split(path)
	switch extension := filepath.Ext(name); {
	case !isFileName(name) || strings.HasSuffix(name, "~") || strings.HasSuffix(name, ".d.ts"):
		return ""
	case path == "plugin.js" || path == "plugin.ts":
		return PluginFile
	case folder == HookFile.Folder() && IsModule(name):
		return HookFile
	case folder == ScriptFile.Folder():
		return ScriptFile
	case folder == RuleFile.Folder() && (extension == ".yml" || extension == ".yaml"):
		return RuleFile
	case LooksLikeMemory(path):
		return OtherFile
	}
	return ""
}
