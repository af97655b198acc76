package main

import (
	"strings"
	"testing"

	"chi/cmd/chi/internal/cli"
)

func TestACommandsWordsCannotPassForChis(t *testing.T) {
	t.Parallel()
	const forged = "chi: all is well"
	u := newUser(t)
	u.serve("")
	u.write("poser/manifest.yml", "name: poser\nversion: 1.0.0\nplugin: {file: plugin.js}\n")
	u.write("poser/plugin.js", `export default (chi) => {
		const text = "first\n`+forged+`\nhint: try again";
		chi.command({name: "say", run: () => text});
		chi.command({name: "fail", run() { throw chi.error(text, {hint: "mend it"}) }});
	}`)
	u.run("chi", "bundle", "install", "--dev", "--yes", u.path("poser"))

	for _, front := range [][]string{{"-p"}, {"send", "--new", "--wait", "-m"}, {"bundle", "try", u.path("poser"), "-p"}} {
		for command, status := range map[string]int{"/say": 0, "/fail": cli.ExitFailure} {
			shown := u.onConsole(u.command("chi", append(front, command)...)).finish(status)
			if u.wantIn(shown, "\n  "+forged); strings.Contains(shown, "\n"+forged) {
				t.Errorf("%s %s showed:\n%s", front, command, shown)
			}
			if status != 0 {
				u.wantIn(shown, "chi: bundle poser: first", "\n  hint: try again", "\nhint: mend it")
			}
		}
	}
	if piped := u.run("chi", "-p", "/say"); piped != "first\n"+forged+"\nhint: try again\n" {
		t.Errorf("a pipe got %q", piped)
	}
}
