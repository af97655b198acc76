package scaffold_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"chi/cmd/chi/internal/scaffold"
	"chi/engine/bundle"
	"chi/engine/bundle/bundletest"
	"chi/engine/bundle/check"
)

func TestEveryValidNameGivesASoundFolder(t *testing.T) {
	t.Parallel()
	registered := regexp.MustCompile(`(?m)^    name: "[\w-]{1,64}",$`)
	for _, name := range []string{"null", "1e3", "my-bundle", "my_bundle_greet", strings.Repeat("n", 64)} {
		for _, language := range []scaffold.Language{scaffold.JavaScript, scaffold.TypeScript} {
			dir := filepath.Join(t.TempDir(), name)
			_, err := scaffold.Write(dir, language)
			bundletest.Must(t, err)
			if findings := check.Folder(bundletest.Registry(dir), dir); len(findings) > 0 || bundle.FolderName(dir) != name {
				t.Errorf("%s in %s: it is called %q, with %v", name, language, bundle.FolderName(dir), findings)
			}
			if plugin := bundletest.Read(dir, "plugin."+string(language)); len(registered.FindAllString(plugin, -1)) != 2 {
				t.Errorf("want a tool and a command with valid names:\n%s", plugin)
			}
		}
	}
}

func TestOnlyAnEmptyFolderIsUsed(t *testing.T) {
	t.Parallel()
	dir := bundletest.Files{"clone/.git/HEAD": "", "used/plugin.js": "mine", "file": ""}.Folder(t)
	for name, usable := range map[string]bool{"clone": true, "used": false, "file": false} {
		if _, err := scaffold.Write(filepath.Join(dir, name), scaffold.JavaScript); (err == nil) != usable {
			t.Errorf("%s: %v", name, err)
		}
	}
	if bundletest.Read(dir, "used/plugin.js") != "mine" {
		t.Error("the user's file was replaced")
	}
}
