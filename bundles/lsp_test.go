package bundles_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
)

func TestDiagnosticsOfARealLanguageServer(t *testing.T) {
	t.Parallel()
	tsc := os.Getenv("LANGUAGE_SERVER")
	if tsc == "" {
		t.Skip("make test-all installs TypeScript's language server, and names it in LANGUAGE_SERVER")
	}
	example := Files{}
	for _, name := range []string{"manifest.yml", "plugin.js", "scripts/rpc.js", "scripts/server.js"} {
		text, err := os.ReadFile("examples/lsp-diagnostics/" + name)
		if err != nil {
			t.Fatal(err)
		}
		example[name] = string(text)
	}
	bin := filepath.Dir(tsc)
	s := Start(t, Setup{
		Bundles: []Files{example}, Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")},
		Config:  "bundles: {lsp-diagnostics: {tools: '" + filepath.Dir(bin) + "'}}",
		Project: Files{"tsconfig.json": `{"compilerOptions": {"strict": true, "lib": ["es5"]}}`, "price.ts": "export const price = 3;\n"},
	})
	written := s.Call("write", `{"path": "café total.ts", "content": "import { price } from './price'; // €\nexport const total: string = price;\n"}`)
	if !strings.Contains(written.Result, "café total.ts:2:14: Type 'number' is not assignable to type 'string'.") {
		t.Fatalf("the model got %q; the notices are:\n%s", written.Result, s.Notices())
	}
	edited := s.Call("edit", `{"path": "café total.ts", "old_text": "string", "new_text": "number"}`)
	if widgets := All[event.Widget](s); strings.Contains(edited.Result, "reports") || len(widgets) != 2 || widgets[1].Markdown != "" {
		t.Errorf("after the fix, the model got %q, and the widgets were %+v", edited.Result, widgets)
	}
}
