package bundle_test

import (
	"path/filepath"
	"testing"

	"chi/engine/bundle"
)

func FuzzManifest(f *testing.F) {
	f.Add("name: a\nversion: 1.10\nrequires_chi: '>= 0.1, <2 || ~0.1'\nplugin: {file: plugin.js, required: true}\n" +
		"hooks: {h.js: {event: before_turn}}\nscripts: {p.js: ''}\nguardrails: {r.yml: ''}\nfiles: {n.md: {description: d}}\n" +
		"needs: [jq, {command: gh}]\ncontext_providers: [{match: '(\\d+)', name: 'pr-\\1', script: p.js}]\n" +
		"permissions: {read: ['{project}/**'], run: ['gh pr'], net: ['{settings.host}:1'], env: [A], sessions: all}\n")
	f.Add("{name: p, version: 1, includes: [a, b]}")
	f.Fuzz(func(t *testing.T, text string) {
		manifest, err := bundle.ParseManifest("manifest.yml", []byte(text))
		if err != nil {
			return
		}
		if !bundle.IsName(manifest.Name) || manifest.Version == "" {
			t.Errorf("accepted the name %q and the version %q", manifest.Name, manifest.Version)
		}
		for _, file := range manifest.Listed {
			if !filepath.IsLocal(file.Path) {
				t.Errorf("accepted the file %q, which leaves the bundle", file.Path)
			}
		}
	})
}
