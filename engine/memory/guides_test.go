package memory_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"

	"chi/builtins/sessiontest"
	"chi/engine/active"
	"chi/engine/bundle/bundletest"
	"chi/engine/bundle/check"
	"chi/engine/config"
	"chi/engine/tool"
)

// example returns the files that the guide to bundles shows: each a path, then a block of code.
func example(t *testing.T) sessiontest.Files {
	t.Helper()
	shown := sessiontest.Files{}
	for _, match := range regexp.MustCompile("(?ms)^`([^`\n]+)`\n\n```\\w*\n(.*?)^```$").FindAllStringSubmatch(newUser(t).open().read("chi-bundles"), -1) {
		shown[match[1]] = match[2]
	}
	return shown
}

func TestGuidesExampleRuns(t *testing.T) {
	t.Parallel()
	shown := example(t)
	folder := files(shown).Folder(t)
	if findings := check.Folder(bundletest.Registry(t.TempDir()), folder); len(findings) > 0 {
		t.Errorf("check found %v", findings)
	}

	s := sessiontest.Start(t, sessiontest.Setup{
		Bundles: []sessiontest.Files{shown},
		Project: sessiontest.Files{"notes.txt": shown["sample/notes.txt"]},
		Config:  "model: 'script:" + filepath.Join(folder, "try.yml") + "'",
	})
	if len(s.Faults) > 0 {
		t.Fatal(s.Faults)
	}
	same(t, s.Turn("How long are my notes?").Answer, "It has 3 words.")
	same(t, s.Command("/words notes.txt").Text, "notes.txt: 3 words")
}

func TestGuidesExampleDenies(t *testing.T) {
	t.Parallel()
	s := sessiontest.Start(t, sessiontest.Setup{Bundles: []sessiontest.Files{example(t)}})
	if end := s.Call("count_words", `{"path":"a.lock"}`); end.Status != tool.Denied {
		t.Errorf("got %+v", end)
	}
}

func TestGuidesConfigLoads(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	shown := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(u.open().read("chi-guide"))[1]
	files{"config.yml": shown}.Write(t, u.Dirs.Config)
	loaded, err := config.Load(u.Dirs.ConfigFile())
	bundletest.Must(t, err)
	entries, err := sessiontest.NewHome(t, sessiontest.Setup{}).Registry.Active()
	bundletest.Must(t, err)
	errs, warnings := active.NewRules(u.Dirs, u.Project, loaded, nil, entries).Problems()
	if len(errs)+len(warnings)+len(loaded.Warnings) > 0 || loaded.Model == "" {
		t.Errorf("model %q: %v %v %v", loaded.Model, errs, warnings, loaded.Warnings)
	}
}

func TestAPIIsTheGivenTypes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	same(t, u.open().read("chi-api"), u.Types)
}

func TestShareOfTheFirstRequest(t *testing.T) {
	t.Parallel()
	s := newUser(t).open()
	size := len(s.Prompt("m"))
	for _, offered := range s.Tools(nil) {
		data, err := json.Marshal(map[string]any{"type": "function", "function": args{
			"name": offered.Name, "description": offered.Description, "parameters": offered.Schema.JSON(),
		}})
		bundletest.Must(t, err)
		size += len(data)
	}
	if t.Log(size, "bytes"); size > 900 {
		t.Errorf("the index and the tools take %d bytes", size)
	}
}
