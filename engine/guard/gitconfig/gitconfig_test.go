package gitconfig_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/guard/gitconfig"
)

func TestLoad(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for name, content := range map[string]string{
		".gitconfig": "\uFEFF[Alias]\r\n\tP = push \\\r\n--tags ; all\r\n\t# q = no\r\n\tr = global\r\n[include]\r\npath = ~/more\r\n",
		"more":       "[alias] s = \"!echo \\\"#1\\\"\"\n[includeIf \"gitdir:~/work/\"]\npath = work\n",
		"work":       "[alias]\np = pull\n",
		"config":     "[alias]\nr = local\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := gitconfig.Load(config.Dirs{Home: home, Config: filepath.Join(home, ".config", "chi")}, config.Project{RepoRoot: home, GitDir: home})
	for key, want := range map[string][]string{"alias.p": {"push --tags", "pull"}, "alias.q": nil, "alias.r": {"local"}, "alias.s": {`!echo "#1"`}} {
		if !reflect.DeepEqual(got.Values[key], want) || got.Incomplete {
			t.Errorf("%s: got %+v", key, got)
		}
	}
}

func TestParseAgreesWithGit(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"[core] pager = a\n[CORE]Editor=\"b # c\" ; d\nbare\n",
		"[a][core]x=1",
		"[filter.X]\nclean = a\\\n b\\n\\t\\\"\n",
		"[diff \"A\\\"]b\"]\r\ncommand = \"  x \"  \r\n",
		"[a.b \"c\"]\nd = e # \\\nf = g\n",
		"[a]\nb = c\\\\\nd = e\\",
		"# [a]\n;x\n[b]\rc = d\n",
		"[a]\nb = \"open\n",
		"[a\nb = c\n",
		"[a]\nb = \\q\n",
		"[a]\nb c\n",
	} {
		git := exec.CommandContext(t.Context(), "git", "config", "--file=-", "--list", "--null")
		git.Stdin, git.Env, git.Dir = strings.NewReader(text), []string{"GIT_CONFIG_NOSYSTEM=1"}, t.TempDir()
		want, refused := git.Output()
		entries, err := gitconfig.Parse(text)
		var got, rewritten strings.Builder
		for _, entry := range entries {
			got.WriteString(strings.TrimSuffix(entry.Key()+"\n"+entry.Value, "\ntrue") + "\x00")
			rewritten.WriteString(entry.Text())
		}
		if (err != nil) != (refused != nil) || err == nil && got.String() != string(want) {
			t.Errorf("%q: got %q, %v; git gives %q, %v", text, got.String(), err, want, refused)
		}
		again, _ := gitconfig.Parse(rewritten.String())
		for i, entry := range entries {
			if again[i].Key() != entry.Key() || again[i].Value != entry.Value {
				t.Errorf("%+v was written as %+v", entry, again[i])
			}
		}
	}
}

func TestWhichSettingsRunAProgram(t *testing.T) {
	t.Parallel()
	for want, settings := range map[bool]string{
		true: `[core] fsmonitor=x |[core] pager=x|[core] editor=x|[core] sshCommand=x|[core] askPass=x|[core] gitProxy=x|[core] hooksPath=x|
			[core] alternateRefsCommand=x|[sequence] editor=x|[pager] log=x|[filter "a"] clean=x|[filter "a"] smudge=x|[filter "a"] process=x|
			[diff] external=x|[diff "a"] textconv=x|[diff "a"] command=x|[merge "a"] driver=x|[mergetool "a"] cmd=x|[difftool "a"] path=x|
			[alias] a=!x|[alias] a=-c core.pager=x log|[alias] a=rebase -ix y|[alias] a=fetch --upload-p=x|[credential] helper=x|
			[credential "https://a"] helper=x|[gpg] program=x|[gpg "ssh"] defaultKeyCommand=x|[include] path=x|[includeIf "gitdir:/"] path=x|
			[remote "a"] url=ext::x|[remote "a"] uploadpack=x|[url "ext::x"] insteadOf=a|[protocol "ext"] allow=always|[submodule "a"] update=!x|
			[uploadpack] packObjectsHook=x|[trailer "a"] cmd=x|[sendemail] toCmd=x|[interactive] diffFilter=x|[hook "a"] command=x|[init] templateDir=x`,
		false: `[user] name=x|[remote "a"] url=git@a:b|[remote "a"] url=https://[::1]/a|[branch "a"] remote=origin|[alias] st=status -sb|
			[alias] l=log --oneline|[core] fsmonitor=true|[core] pager=cat|[pager] log=false|[submodule "a"] update=rebase|[pull] rebase=true|
			[commit] gpgsign=false|[protocol "file"] allow=always|[color] pager=auto|[lfs] repositoryformatversion=0`,
	} {
		for setting := range strings.SplitSeq(settings, "|") {
			if entries, err := gitconfig.Parse(setting); err != nil || entries[0].RunsProgram() != want {
				t.Errorf("%s: want %v; %v", setting, want, err)
			}
		}
	}
}
