package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/yamlfile"
	"chi/engine/yamlfile/yamledit"
)

// A Verdict is what became of a server.
type Verdict string

// The verdicts. Only Added changes config.yml.
const (
	Added    Verdict = "added"
	Present  Verdict = "unchanged"
	Skipped  Verdict = "skipped"
	Conflict Verdict = "conflict"
)

// An Outcome tells the user about one server.
type Outcome struct {
	Name    string
	Verdict Verdict
	// Reason is for a server that is skipped or in conflict.
	Reason string
	// Cwd is the folder that an added server runs in, or "".
	Cwd string
	// Ignored holds an added server's keys that chi has no use for.
	Ignored []string
}

// Import adds the servers of the file at source, an absolute path, to config.yml. It starts none, and replaces none.
func Import(source string, dirs config.Dirs) ([]Outcome, error) {
	found, err := readServers(source)
	if err != nil {
		return nil, err
	}
	unlock, err := dirs.LockConfig()
	if err != nil {
		return nil, err
	}
	defer unlock()
	path := fspath.Resolve(dirs.ConfigFile()) // a link stays a link
	before, err := disk.Read(path, yamlfile.MaxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	known, err := serversIn(path, before)
	if err != nil {
		return nil, err
	}

	var outcomes []Outcome
	added := map[string]entry{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		server, ignored, err := convert(found[name], filepath.Dir(source))
		existing, taken := known[name]
		switch {
		case err != nil:
			outcomes = append(outcomes, Outcome{Name: name, Verdict: Skipped, Reason: err.Error()})
		case name == "" || plain.Line(name, 100) != name:
			outcomes = append(outcomes, Outcome{Name: name, Verdict: Skipped, Reason: "want a name of one line and at most 100 bytes"})
		case !taken:
			added[name] = server
			outcomes = append(outcomes, Outcome{Name: name, Verdict: Added, Cwd: server.Cwd, Ignored: ignored})
		case server.is(existing):
			outcomes = append(outcomes, Outcome{Name: name, Verdict: Present})
		default:
			reason := fmt.Sprintf("line %d of config.yml has a different server of that name", existing.At.Line())
			outcomes = append(outcomes, Outcome{Name: name, Verdict: Conflict, Reason: reason})
		}
	}
	if len(added) == 0 {
		return outcomes, nil
	}
	return outcomes, save(path, before, added)
}

// is leaves out the filter and the timeout, which the user may have added since.
func (e entry) is(other config.MCPServer) bool {
	return slices.Equal(e.Command, other.Command) && maps.Equal(e.Env, other.Env) && e.Cwd == other.Cwd &&
		e.URL == other.URL && maps.Equal(e.Headers, other.Headers)
}

func serversIn(path string, data []byte) (map[string]config.MCPServer, error) {
	file, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if _, err := file.Root.Get("bundles", "mcp", "servers").Entries(); err != nil {
		return nil, err
	}
	byName := map[string]config.MCPServer{}
	for _, server := range config.MCPServers(file.Root) {
		byName[server.Name] = server
	}
	return byName, nil
}

// save writes the file only if chi would read the added servers back as they are.
func save(path string, before []byte, added map[string]entry) error {
	var patch yaml.Node
	if err := patch.Encode(map[string]any{"bundles": map[string]any{"mcp": map[string]any{"servers": added}}}); err != nil {
		return err
	}
	after, unsafe := yamledit.Edit(before, func(*yaml.Node) *yaml.Node { return &patch })
	saved, err := serversIn(path, after)
	if errors.Is(err, disk.ErrTooLarge) {
		return err
	}
	for name, server := range added {
		if cmp.Or(unsafe, err) != nil || !server.is(saved[name]) {
			return hint.With(fmt.Errorf("%s is %w", path, yamledit.ErrUnsafe),
				"write bundles.mcp.servers out without anchors and aliases, in one YAML document")
		}
	}
	mode := disk.FileMode
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return disk.Replace(path, after, mode)
}
