package engine_test

import (
	"os"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/tool"
)

func TestMendedArgumentsAreWhatIsJudgedShownAndRun(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Project: Files{"a.txt": "one\n", "kept.txt": "one\n"},
		Config:  "guardrails: {rules: [{id: keep, path: kept.txt, verdict: deny}]}",
	})
	wantParts(t, s.Call("read", `{"path": "a.txt", "offset": 0}`).Result, "one")
	edited := s.Call("edit", `{"file_path": "a.txt", "old_string": "one", "new_string": "two"}`)
	if want := `{"new_text":"two","old_text":"one","path":"a.txt"}`; edited.Status != tool.OK || string(edited.Args) != want {
		t.Errorf("the edit was shown as %s, and gave %s", edited.Args, edited.Result)
	}
	wantParts(t, s.Call("execute", `{"command": "cat a.txt", "description": "Show the file"}`).Result, "two")

	for _, c := range []struct {
		name, args string
		want       tool.Status
	}{
		{"edit", `{"file_path": "kept.txt", "old_string": "one", "new_string": "two"}`, tool.Denied},
		{"execute", `{"cmd": "echo two > kept.txt"}`, tool.Denied},
		{"write", `{"path": "b.txt", "file_path": "kept.txt", "content": "two"}`, tool.Failed},
		{"write", `{"path": "b.txt", "PATH": "kept.txt", "content": "two"}`, tool.Failed},
	} {
		if end := s.Call(c.name, c.args); end.Status != c.want {
			t.Errorf("%s %s ended %s: %s", c.name, c.args, end.Status, end.Result)
		}
	}
	if kept, _ := os.ReadFile(s.Services.Project.Cwd + "/kept.txt"); string(kept) != "one\n" {
		t.Errorf("the guarded file holds %q", kept)
	}
}
