package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"chi/cmd/chi/internal/cli"

	"github.com/spf13/pflag"
)

// offered returns the answer for a line whose cursor is at its end, without descriptions.
func (u user) offered(line string) []string {
	u.Helper()
	status, stdout, stderr := u.inProcess(append([]string{"__complete", "--"}, strings.Split(line, " ")...)...)
	if status != 0 || stderr != "" {
		u.Errorf("%q: exit status %d\n%s", line, status, stderr)
	}
	var words []string
	for answer := range strings.Lines(stdout) {
		words = append(words, strings.Fields(answer)[0])
	}
	return words
}

func TestEveryCommandAndFlagCompletes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var visit func(c cli.Command, line string)
	visit = func(c cli.Command, line string) {
		flags, _ := c.Declare("")
		offered := u.offered(line + "--")
		flags.VisitAll(func(flag *pflag.Flag) {
			if slices.Contains(offered, "--"+flag.Name) == flag.Hidden {
				t.Errorf("chi %s--%s: offered %v", line, flag.Name, offered)
			}
		})
		for _, sub := range c.Subcommands {
			if slices.Contains(u.offered(line), sub.Name) == sub.Hidden {
				t.Errorf("chi %s%s: offered %v", line, sub.Name, u.offered(line))
			}
			visit(sub, line+sub.Name+" ")
		}
	}
	visit(rootCommand(), "")
}

func TestValuesComplete(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(configFile, "unknown: key\ntoolkits: {review: [read], '$(x)': [read]}\n"+hostConfig("http://a.test"))
	u.write("work/s.yml", "- say: hi\n")
	_, id, _ := strings.Cut(u.run("chi", "-p", "hi", "--model", "script:s.yml", "--json"), `"session_id":"`)
	id, _, _ = strings.Cut(id, `"`)
	for line, want := range map[string]string{
		"--thinking ":                   "nothing off low medium high xhigh max",
		"-p --thinking --thinking=l":    "nothing --thinking=low",
		"-p ":                           "nothing",
		"--toolkit ":                    "nothing review",
		"--model lo":                    "nothing local:priced",
		"--allow git-pus":               "nothing git-push",
		"--resume ":                     "nothing " + id,
		"sessions show --json ":         "nothing " + id,
		"sessions show x ":              "nothing",
		"tasks logs ":                   "nothing",
		"help bundle up":                "nothing upgrade",
		"bundle status ":                "nothing guardrails",
		"bundle new ":                   "nothing",
		"bundle install -y cos":         "files cost-cap",
		"bundle install --scope ":       "nothing system project",
		"bundle build --out ":           "files",
		"bundle try -p text ":           "folders",
		"guardrails explain -- ls --he": "nothing",
		"nonsense -":                    "nothing",
	} {
		if got := strings.Join(u.offered(line), " "); got != want {
			t.Errorf("chi %s: got %q, want %q", line, got, want)
		}
	}
}

// Each line is typed with its tabs. Ctrl-A then turns it into a command that prints its words.
func TestTabCompletesInRealShells(t *testing.T) {
	t.Parallel()
	for shell, start := range map[string]struct{ flags, load string }{
		"bash": {"--norc", `eval "$(chi completion bash)"`},
		"zsh":  {"-f", `bindkey -e; autoload -U compinit; compinit -u -D; eval "$(chi completion zsh)"`},
		"fish": {"--no-config", `chi completion fish | source`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil && shell != "bash" {
				t.Skip(err)
			}
			u := newUser(t)
			u.write(configFile, hostConfig("http://a.test"))
			u.write("work/my bundle/manifest.yml", "")
			u.write("work/myth.zip", "")
			cmd := u.command(shell, start.flags, "-i")
			cmd.Env = append(cmd.Env, "TERM=dumb")
			c := u.onConsole(cmd)
			c.answer("", start.load+"; printf '%s:' loaded\n")
			c.await("loaded:")
			for _, test := range [][2]string{
				{"chi bun\tupg\t--no-ag\tguard\t", "bundle|upgrade|--no-agent|guardrails|"},
				{"chi -p 'a b' --thinking=me\t--model local:p\t", "-p|a b|--thinking=medium|--model|local:priced|"},
				{"chi bundle try my\t", "bundle|try|my bundle"},
				{"chi bundle install myt\t", "bundle|install|myth.zip|"},
			} {
				c.answer("", test[0]+"\x01printf '%s|' \x05 END\n")
				c.await("chi|")
				u.wantIn(c.await("END|"), test[1])
			}
			c.answer("", "exit\n")
			c.finish(0)
		})
	}
}
