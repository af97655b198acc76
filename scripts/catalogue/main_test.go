package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writePackage makes a package in which every host has the same models.
func writePackage(t *testing.T, licence, models string) string {
	t.Helper()
	dir := t.TempDir()
	data := filepath.Join(dir, "dist", "providers", "data")
	if err := os.MkdirAll(data, 0o700); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{filepath.Join(dir, "package.json"): fmt.Sprintf(`{"name":"p","version":"1.2.3","license":%q}`, licence)}
	for _, host := range []string{"anthropic", "deepseek", "google", "groq", "mistral", "openai", "openrouter", "xai"} {
		files[filepath.Join(data, host+".json")] = `{"api":` + models + "}"
	}
	for path, text := range files {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRows(t *testing.T) {
	t.Parallel()
	var table strings.Builder
	err := generate(&table, writePackage(t, "MIT", `{
		"a": {"id":"big","type":"chat","reasoning":true,"input":["text","image"],"contextWindow":400000,"maxTokens":128000,
			"thinkingLevelMap":{"off":null,"xhigh":"xhigh"},
			"cost":{"input":2,"output":10,"cacheRead":0.2,"tiers":[{"inputTokensAbove":200000,"input":4,"output":15,"cacheWrite":5}]}},
		"b": {"id":"auto","type":"chat","input":["text"],"contextWindow":8000,"maxTokens":100},
		"c": {"id":"painter","type":"image","contextWindow":8000}}`))
	if err != nil {
		t.Fatal(err)
	}
	const big = "\t128000\ttext,image\tlow,medium,high,xhigh\t0 2 10 0.2 2\t200000 4 15 4 5\n"
	for _, want := range []string{
		"from p 1.2.3,", "\ngemini\tbig\t400000" + big, "\nopenai\tbig\t272000" + big,
		"\ngroq\tauto\t8000\t100\ttext\t-\t0 0 0 0 0\n", "\nopenrouter\tauto\t8000\t100\ttext\t-\n",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("want %q in\n%s", want, &table)
		}
	}
	if strings.Contains(table.String(), "painter") {
		t.Error("a model that does not chat is listed")
	}
}

func TestAPackageThatHasChangedGivesNoTable(t *testing.T) {
	t.Parallel()
	for want, dir := range map[string]string{
		"check that it allows this use": writePackage(t, "BUSL-1.1", `{"a":{"id":"m","type":"chat","contextWindow":8000}}`),
		"format may have changed":       writePackage(t, "MIT", `{"a":{"id":"m","type":"chat","window":8000}}`),
	} {
		var table strings.Builder
		if err := generate(&table, dir); err == nil || !strings.Contains(err.Error(), want) || table.Len() > 0 {
			t.Errorf("want %q, got %v and %q", want, err, &table)
		}
	}
}
