package executor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/sandbox/box"
	"chi/engine/secret"
)

// shareNpmSettings gives a command the user's .npmrc, or a copy without its logins. With that
// file hidden, npm would turn to the public registry and run install scripts, without a word.
func (s *Sandbox) shareNpmSettings(terms *box.Terms) error {
	const lower, upper, maxBytes = "npm_config_userconfig", "NPM_CONFIG_USERCONFIG", 1 << 20
	o := s.options
	path := fspath.Abs(cmp.Or(o.Env.Get(lower), o.Env.Get(upper), "~/.npmrc"), o.Project.Cwd, o.Dirs.Home)
	data, err := disk.Read(path, maxBytes)
	if err != nil {
		return nil //nolint:nilerr // npm could not use it either
	}
	name, path, revealed := filepath.Base(path), fspath.Resolve(path), terms.Policy
	at := slices.Index(revealed.Hide, path)
	if target := filepath.Base(path); at < 0 || target != name && !strings.Contains(target, "npmrc") { // a link may lead to another credential
		return nil
	}
	if revealed.Hide = slices.Delete(slices.Clone(revealed.Hide), at, at+1); !revealed.Readable(path) {
		return nil // the user has hidden it too
	}
	settings, whole := secret.NpmSettings(string(data))
	if whole {
		terms.Policy = revealed
		return nil
	}

	shared := filepath.Join(fspath.Resolve(o.Dir), "npmrc")
	terms.Policy.Read = append(slices.Clip(terms.Policy.Read), shared)
	terms.Env = append(terms.Env, lower+"="+shared, upper+"="+shared)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.npmCopy == nil || *s.npmCopy != settings {
		if err := disk.Replace(shared, []byte(settings), disk.FileMode); err != nil {
			return fmt.Errorf("copy npm's settings for the sandbox: %w", err)
		}
		s.npmCopy = &settings
	}
	return nil
}
