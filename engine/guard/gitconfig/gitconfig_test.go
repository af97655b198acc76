package gitconfig_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"chi/engine/config"
	"chi/engine/guard/gitconfig"
)

func TestLoad(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for name, content := range map[string]string{
		".gitconfig": "\uFEFF[Alias]\r\n\tP = push \\\r\n--tags ; all\r\n\t# q = no\r\n\tr = global\r\n[include]\r\npath = ~/more\r\n",
		"more":       "[alias] s = \"!echo \\\"#1\\\"\"\n[remote \"x\"]\nurl = y\n[include]\npath = more\n",
		"config":     "[alias]\nr = local\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := gitconfig.Load(config.Dirs{Home: home, Config: filepath.Join(home, ".config", "chi")}, home)
	want := map[string]string{"alias.p": "push --tags", "alias.r": "local", "alias.s": `!echo "#1"`, "include.path": "more"}
	if !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
