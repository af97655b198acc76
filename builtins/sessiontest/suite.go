package sessiontest

import (
	_ "embed"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

//go:embed suite.js
var suiteSource string

// Suite is a bundle named "suite" that holds the tests in some JavaScript files.
// They import their tools from "./suite.js". more is added to the manifest,
// whose last key is scripts.
func Suite(tb testing.TB, more string, paths ...string) Files {
	tb.Helper()
	files := Files{
		"manifest.yml":     "name: suite\nversion: 1.0.0\nplugin: {file: plugin.js}\n" + more + "\nscripts:\n  suite.js: ''\n",
		"plugin.js":        `export { default } from "./scripts/suite.js";`,
		"scripts/suite.js": suiteSource,
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		must(tb, err)
		name := filepath.Base(path)
		files["manifest.yml"] += "  " + name + ": ''\n"
		files["plugin.js"] += `import "./scripts/` + name + `";`
		files["scripts/"+name] = string(source)
	}
	return files
}

// RunSuite runs each of the suite's tests as a subtest, in order.
func (s *Session) RunSuite(t *testing.T) {
	t.Helper()
	names := s.Command("/tests")
	if names.Text == "" {
		t.Fatalf("the suite has no tests: %s\n%s", names.Error, s.Notices())
	}
	for i, name := range strings.Split(names.Text, "\n") {
		t.Run(name, func(t *testing.T) {
			if end := s.Command("/test " + strconv.Itoa(i)); end.Text != "passed" {
				t.Error(end.Error)
			}
		})
	}
}
