// Package gitconfig reads the git settings that decide what a git command runs,
// without running git.
package gitconfig

import (
	"path/filepath"
	"strings"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/fspath"
)

const (
	maxBytes = 1 << 20
	maxFiles = 16 // includes may form a cycle
)

// Load returns the user's settings with those of the repository at gitDir over
// them, by lower-case "section.name". Subsections, conditional includes and
// files that cannot be read are left out.
func Load(dirs config.Dirs, gitDir string) map[string]string {
	r := reader{home: dirs.Home, settings: map[string]string{}}
	for _, dirs := range dirs.All() {
		r.read(filepath.Join(filepath.Dir(dirs.Config), "git", "config"))
	}
	if dirs.Home != "" {
		r.read(filepath.Join(dirs.Home, ".gitconfig"))
	}
	if gitDir != "" {
		r.read(filepath.Join(gitDir, "config"))
	}
	return r.settings
}

type reader struct {
	home     string
	settings map[string]string
	included int
}

func (r *reader) read(path string) {
	data, _ := disk.Read(path, maxBytes)
	text := strings.NewReplacer("\uFEFF", "", "\\\r\n", "", "\\\n", "").Replace(string(data))
	section := ""
	for line := range strings.Lines(text) {
		if header, found := strings.CutPrefix(strings.TrimSpace(line), "["); found {
			section, line, _ = strings.Cut(header, "]")
		}
		name, value, found := strings.Cut(line, "=")
		if !found || strings.ContainsAny(section+name, `#;"`) {
			continue
		}
		key := strings.ToLower(section + "." + strings.TrimSpace(name))
		r.settings[key] = unquote(value)
		if key == "include.path" && r.included < maxFiles {
			r.included++
			r.read(fspath.Abs(r.settings[key], filepath.Dir(path), r.home))
		}
	}
}

// unquote removes a value's quotes, escapes and trailing comment.
func unquote(value string) string {
	var out strings.Builder
	quoted, escaped := false, false
	for _, r := range value {
		switch {
		case escaped && r == 'n':
			out.WriteByte('\n')
		case escaped && r == 't':
			out.WriteByte('\t')
		case escaped:
			out.WriteRune(r)
		case r == '"':
			quoted = !quoted
		case !quoted && (r == '#' || r == ';'):
			return strings.TrimSpace(out.String())
		case r != '\\':
			out.WriteRune(r)
		}
		escaped = !escaped && r == '\\'
	}
	return strings.TrimSpace(out.String())
}
