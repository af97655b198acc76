package host_test

import (
	"testing"

	. "chi/builtins/sessiontest"
)

// patient keeps a loaded machine from passing a limit that is not the point.
const patient = "limits: {load_ms: 60000, hook_ms: 60000}\n"

func TestLanguageAndGlobals(t *testing.T) {
	t.Parallel()
	suite := Suite(t, "", "testdata/language.js", "testdata/loop.js", "testdata/globals.js")
	s := Start(t, Setup{Bundles: []Files{suite}, Config: patient})
	s.RunSuite(t)
	if notices := s.Notices(); notices != "" {
		t.Errorf("the suite left errors behind:\n%s", notices)
	}
}
