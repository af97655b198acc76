package testkit_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chi/builtins/sessiontest"
	"chi/builtins/testkit"
	"chi/bundles"
	"chi/engine/bundle"
	"chi/engine/fspath"
)

func TestMain(m *testing.M) { sessiontest.Main(m) }

// newSuite returns a suite that must leave nothing in its temporary folder.
func newSuite(tb testing.TB, dir string) testkit.Suite {
	tb.Helper()
	executable, err := os.Executable()
	dir, absErr := filepath.Abs(dir)
	if err := errors.Join(err, absErr); err != nil {
		tb.Fatal(err)
	}
	temp := tb.TempDir()
	tb.Cleanup(func() {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			tb.Errorf("left behind: %v", left)
		}
	})
	return testkit.Suite{Dir: fspath.Resolve(dir), Temp: temp, Executable: executable, Shipped: bundles.Shipped(), Now: time.Now}
}

func mustPass(tb testing.TB, suite testkit.Suite) {
	tb.Helper()
	var report strings.Builder
	suite.Out = &report
	if err := suite.Run(tb.Context()); err != nil || strings.Contains(report.String(), "\n0 passed") {
		tb.Errorf("%v\n%s", err, &report)
	}
}

// TestShippedBundles fails for a bundle without tests too, since finding none is an error.
func TestShippedBundles(t *testing.T) {
	t.Parallel()
	shipped, _ := filepath.Glob("../../bundles/*/" + bundle.ManifestFile)
	examples, _ := filepath.Glob("../../bundles/examples/*/" + bundle.ManifestFile)
	if len(shipped) == 0 || len(examples) == 0 {
		t.Fatal("the bundles were not found")
	}
	for _, manifest := range append(shipped, examples...) {
		dir := filepath.Dir(manifest)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			mustPass(t, newSuite(t, dir))
		})
	}
}

// A file that is listed but not embedded, or a stale hash, would refuse the install.
func TestShippedBundlesInstallFromTheBinary(t *testing.T) {
	t.Parallel()
	manifests, _ := filepath.Glob("../../bundles/*/" + bundle.ManifestFile)
	var names []string
	for _, manifest := range manifests {
		names = append(names, filepath.Base(filepath.Dir(manifest)))
	}
	sessiontest.NewHome(t, sessiontest.Setup{Shipped: names})
	if tests, _ := fs.Glob(bundles.Shipped(), "*/test"); len(tests) > 0 {
		t.Errorf("embedded for nothing: %v", tests)
	}
}
