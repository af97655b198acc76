package builtins_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
)

func TestWhatABundleSendsToItsOwnSessionIsMaskedBeforeItIsLogged(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Env: []string{"SHOP_TOKEN=k9Xw2mQ7-pL4zR8vT"}, Bundles: []Files{evaluator("b", "permissions: {sessions: true}")}})
	s.Command(`/b await ctx.sessions.send(ctx.sessionId, "the token is k9Xw2mQ7" + "-pL4zR8vT")`)
	log, err := os.ReadFile(filepath.Join(s.Services.Dir, "log.jsonl"))
	if err != nil || !strings.Contains(string(log), "the token is") || strings.Contains(string(log), "k9Xw2mQ7-pL4zR8vT") {
		t.Errorf("the log holds %s (%v)", log, err)
	}
}
