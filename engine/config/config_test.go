package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chi/engine/fspath"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestLoadLaysTheFileOverDefaults(t *testing.T) {
	t.Parallel()
	config, err := load(t, `
model: local:qwen3
hosts:
  local: {url: "http://127.0.0.1:1/v1", key_env: LOCAL_KEY}
  openai:
    models: {gpt: {price: {input: 1, output: 2}}}
limits: {hook_ms: 50}
bundles: {cost-cap: {cap: 5}}
`)
	if err != nil {
		t.Fatal(err)
	}
	if host := config.Hosts["openai"]; host.URL != Default().Hosts["openai"].URL || host.Models["gpt"].Price.Output != 2 {
		t.Errorf("openai = %+v", host)
	}
	if config.Limits.Hook != 50 || config.Limits.Tool != 120_000 || config.MaxSteps != 200 || config.Bundles["cost-cap"]["cap"] != 5 {
		t.Errorf("config = %+v", config)
	}
	if got := config.KeyVariables(); !slices.Equal(got, []string{"ANTHROPIC_API_KEY", "DEEPSEEK_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY", "LOCAL_KEY", "MISTRAL_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "XAI_API_KEY"}) {
		t.Errorf("KeyVariables = %v", got)
	}
}

func TestLoadRefusesBadValues(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"max_steps: 0":                          "config.yml:1: max_steps: want a number from 1",
		"env:\n  policy: some":                  `config.yml:2: env.policy: want one of [safe none all], got "some"`,
		"hosts:\n  a:\n    url: localhost:1":    "config.yml:3: hosts.a.url: want an http",
		"hosts:\n  a:":                          "config.yml:2: hosts.a.url",
		"hosts: {ollama: {key_env: sk-secret}}": "want the name of an environment variable",
		"hosts: {script: {url: 'http://a'}}":    "cannot be called",
		"limits: {memory_mb: -1}":               "limits.memory_mb",
		"toolkits: {a: ['[']}":                  "not a valid pattern",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFindDirs(t *testing.T) {
	t.Parallel()
	dirs, err := FindDirs(Environ{"HOME=/h", "XDG_CONFIG_HOME=relative", "XDG_STATE_HOME=/s"})
	if err != nil || dirs.Config != "/h/.config/chi" || dirs.State != "/s/chi" {
		t.Errorf("got %+v, %v", dirs, err)
	}
	if _, err := FindDirs(nil); err == nil {
		t.Error("no HOME was accepted")
	}
}

func TestWorktreesAreOneProject(t *testing.T) {
	t.Parallel()
	root := fspath.Resolve(t.TempDir())
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q main; cd main; mkdir sub
		git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first; git worktree add -q ../other`)
	setup.Dir, setup.Env = root, []string{"HOME=" + root, "PATH=" + os.Getenv("PATH")}
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	main, other := FindProject(root+"/main/sub"), FindProject(root+"/other")
	if main.Root() != root+"/main" || other.Root() != root+"/other" || main.Key() != other.Key() {
		t.Errorf("main = %+v, other = %+v", main, other)
	}
	if bounded := FindProjectWithin(root+"/main/sub", root+"/main/sub"); bounded.RepoRoot != "" || bounded.Key() == main.Key() {
		t.Errorf("bounded = %+v", bounded)
	}
}
