package proc

import (
	"slices"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/hint"
)

func TestEnvironment(t *testing.T) {
	t.Parallel()
	basic := strings.Fields("PATH HOME SHELL TERM LANG LC_ALL TMPDIR USER")
	ordinary := strings.Fields("GOFLAGS AWS_REGION SSH_AUTH_SOCK TOKENIZERS_PARALLELISM npm_config_registry")
	secret := strings.Fields(`OPENAI_API_KEY my_api_key GH_TOKEN App_Secret DB_PASSWORD GOOGLE_APPLICATION_CREDENTIALS LC_DEPLOY_TOKEN
		AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK
		NPM_CONFIG__AUTH npm_config_//registry.example/:_authToken YARN_NPM_AUTH_IDENT LOCAL_KEY`)
	all := slices.Concat(basic, ordinary, secret)
	parent := config.Environ{"malformed", "EDITOR=vim", "GIT_PAGER=less"}
	for _, name := range all {
		parent = append(parent, name+"=a=b")
	}
	for _, test := range []struct {
		config.EnvPolicy
		want []string
	}{
		{config.EnvPolicy{}, slices.Concat(basic, ordinary)},
		{config.EnvPolicy{Policy: "safe", Pass: []string{"GH_TOKEN", "LOCAL_KEY"}}, slices.Concat(basic, ordinary, []string{"GH_TOKEN", "LOCAL_KEY"})},
		{config.EnvPolicy{Policy: "none"}, basic},
		{config.EnvPolicy{Policy: "none", Pass: []string{"GOFLAGS"}}, slices.Concat(basic, []string{"GOFLAGS"})},
		{config.EnvPolicy{Policy: "all"}, all},
	} {
		env := Environment(parent, config.Config{Env: test.EnvPolicy, Hosts: map[string]config.Host{"local": {KeyEnv: "LOCAL_KEY"}}})
		got := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(env, name+"=a=b") })
		if !slices.Equal(got, test.want) {
			t.Errorf("%v:\n got %v\nwant %v", test.EnvPolicy, got, test.want)
		}
		for entry, want := range map[string]bool{
			"EDITOR=true": true, "GIT_PAGER=cat": true, "GIT_TERMINAL_PROMPT=0": true, "GIT_OPTIONAL_LOCKS=0": true,
			"EDITOR=vim": false, "GIT_PAGER=less": false, "malformed": false,
		} {
			if slices.Contains(env, entry) != want {
				t.Errorf("%v: has %s: %v", test.EnvPolicy, entry, !want)
			}
		}
	}
}

func TestWithVariables(t *testing.T) {
	t.Parallel()
	env := []string{"A=1", "B=2"}
	got, err := WithVariables(env, map[string]string{"A": "x=y", "_c1": ""})
	if err != nil || !slices.Equal(got, []string{"B=2", "A=x=y", "_c1="}) || env[0] != "A=1" {
		t.Errorf("got %q, %v; the original is %q", got, err, env)
	}
	refused := append(strings.Fields(`PATH LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT DYLD_INSERT_LIBRARIES NODE_OPTIONS BASH_ENV ENV
		SHELLOPTS PYTHONPATH GIT_SSH_COMMAND PATH=/tmp:A 1A BASH_FUNC_ls%%`), "", "A B", "A\x00B")
	for _, name := range refused {
		if _, err := WithVariables(env, map[string]string{name: "x"}); err == nil || hint.Of(err) == "" {
			t.Errorf("%q: %v", name, err)
		}
	}
	if _, err := WithVariables(env, map[string]string{"A": "\x00"}); err == nil {
		t.Error("a NUL byte was accepted")
	}
	if _, err := WithVariables(env, map[string]string{"CHI_SESSION": ""}); err == nil {
		t.Error("a call could pass for the user")
	}
}
