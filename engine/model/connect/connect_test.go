package connect

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"

	"go.uber.org/goleak"
)

func withHost(url string) Options {
	return Options{
		Config: config.Config{Hosts: map[string]config.Host{
			"local":   {URL: url},
			"keyed":   {URL: url, KeyEnv: "SOME_KEY"},
			"mangled": {URL: url, KeyEnv: "MANGLED_KEY"},
		}},
		Env: config.Environ{"SOME_KEY= ", "MANGLED_KEY=top\nsecret"},
	}
}

// Not parallel: it counts goroutines.
func TestOpenGenerateClose(t *testing.T) {
	server := modeltest.Start(t, modeltest.Say("hi"))
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	opened, err := Open("local:Org/Qwen3.5_x:8B", withHost(server.URL))
	if err != nil || opened.Key != "qwen3-5-x-8b" || opened.Name != "local:Org/Qwen3.5_x:8B" || opened.Scripted {
		t.Fatalf("Open = %+v, %v", opened, err)
	}
	defer opened.Close()
	reply, err := opened.Generate(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "x"}}}, func(model.Progress) {})
	if err != nil || reply.Message.Model != opened.Name || server.Requests()[0].Model != "Org/Qwen3.5_x:8B" {
		t.Errorf("reply = %+v, %v", reply, err)
	}
}

func TestScriptPaths(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	path := filepath.Join(home, "a:b.yml")
	if err := os.WriteFile(path, []byte("- say: hi"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{path, "~/a:b.yml", "../a:b.yml"} {
		opened, err := Open("script:"+file, Options{Home: home, Cwd: filepath.Join(home, "project")})
		if err != nil || !opened.Scripted || opened.Key != "script" || opened.Name != "script:"+file {
			t.Errorf("Open(script:%s) = %+v, %v", file, opened, err)
		}
		opened.Close()
	}
}

func TestBadNames(t *testing.T) {
	t.Parallel()
	options := withHost(modeltest.Start(t).URL)
	options.Cwd = t.TempDir()
	for name, want := range map[string]string{
		"":               "HOST:MODEL",
		"qwen3":          "HOST:MODEL",
		":qwen3":         "HOST:MODEL",
		"script:":        "HOST:MODEL",
		"local:a\x1b[0m": "HOST:MODEL",
		"locla:m":        "the nearest known one is \"local\"\nhint: use one of keyed, local, mangled, script",
		"keyed:m":        "SOME_KEY is not set\nhint: run export SOME_KEY=",
		"mangled:m":      "MANGLED_KEY holds a line break",
		"script:no.yml":  "no.yml does not exist",
	} {
		_, err := Open(name, options)
		if err == nil || !strings.Contains(hint.Text(err), want) || errors.Is(err, ErrBadName) != (want == "HOST:MODEL") {
			t.Errorf("Open(%q): error = %v, want %q", name, err, want)
		}
	}
}

func TestWindows(t *testing.T) {
	t.Parallel()
	host := config.Host{URL: modeltest.Start(t).URL, Models: map[string]config.ModelInfo{"gpt-4o": {Context: 9000}}}
	for id, want := range map[string]int{
		"gpt-4o": 9000, "gpt-4o-mini": 128_000, "openai/gpt-5.1": 272_000, "gpt-oss:20b": 0, "qwen3": 0,
		"Qwen3.5-27B-Claude-4.6-Opus-Distilled": 0, "us.anthropic.claude-opus-4-6": 1_000_000,
		"claude-3-5-haiku-latest": 200_000, "claude-sonnet-4-20250514": 200_000, "claude-haiku-4-5-20251001": 200_000,
		"anthropic/claude-opus-4.6": 1_000_000, "claude-opus-5": 1_000_000,
	} {
		opened, err := Open("h:"+id, Options{Config: config.Config{Hosts: map[string]config.Host{"h": host}}})
		if err != nil || opened.Window.Tokens() != want {
			t.Errorf("%s: window = %d, %v; want %d", id, opened.Window.Tokens(), err, want)
		}
	}
}
