package grant

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/private"
)

const (
	projectKey    = "project"
	bundleDirKey  = "bundle_dir"
	settingPrefix = "settings."
)

// A Place is where a bundle runs; it gives the placeholders their values.
type Place struct {
	Project   config.Project
	Dirs      config.Dirs
	BundleDir string // "" for a bundle that has no folder
	Settings  config.Settings
	CodeDirs  []string // the code of other bundles that lies outside Dirs
	// Private holds the credentials, which only an entry that names their place reaches.
	Private *private.Files
}

// expand replaces each {key} in entry. Braces that hold a comma, or nothing,
// are no placeholder, and neither is one after a backslash.
func expand(entry string, value func(key string) (string, error)) (string, error) {
	var out strings.Builder
	for entry != "" {
		size := 1
		if entry[0] == '\\' {
			size = min(2, len(entry))
		} else if end := 1 + strings.IndexAny(entry[1:], "{},"); entry[0] == '{' && end > 1 && entry[end] == '}' {
			text, err := value(entry[1:end])
			if err != nil {
				return "", err
			}
			out.WriteString(text)
			entry = entry[end+1:]
			continue
		}
		out.WriteString(entry[:size])
		entry = entry[size:]
	}
	return out.String(), nil
}

// withSamples checks entry's placeholders, and returns it with a harmless value for each.
func withSamples(entry, sample string, known ...string) (string, error) {
	return expand(entry, func(key string) (string, error) {
		if name, ok := strings.CutPrefix(key, settingPrefix); ok && name != "" || slices.Contains(known, key) {
			return sample, nil
		}
		choices := "{" + strings.Join(append(known, settingPrefix+"KEY"), "}, {") + "}"
		return "", hint.With(fmt.Errorf("has the unknown placeholder {%s}", key), "the placeholders here are %s", choices)
	})
}

// value gives a placeholder's text, or the reason why its entry matches nothing.
func (p Place) value(key string) (string, error) {
	switch key {
	case projectKey:
		if root := p.Project.Root(); root == "/" || p.Dirs.Home != "" && fspath.Within(root, fspath.Resolve(p.Dirs.Home)) {
			return "", hint.With(errors.New("{project} matches nothing in the home folder or above it"), "start chi in a project's folder")
		}
		if p.Project.Root() == "" {
			return "", errors.New("there is no project")
		}
		return p.Project.Root(), nil
	case bundleDirKey:
		if p.BundleDir == "" {
			return "", errors.New("the bundle has no folder")
		}
		return p.BundleDir, nil
	}
	name := strings.TrimPrefix(key, settingPrefix)
	switch setting := p.Settings[name].(type) {
	case string:
		if setting != "" {
			return setting, nil
		}
	case int:
		return strconv.Itoa(setting), nil
	case float64:
		return strconv.FormatFloat(setting, 'f', -1, 64), nil
	}
	return "", hint.With(fmt.Errorf("the setting %s is not set to text or a number", name), "set it in config.yml, under bundles: and the bundle's name")
}
