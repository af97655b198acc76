package host_test

import (
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
)

func TestStandardSchemaAsParameters(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{Plugin("b", "", `let targeted;
		chi.tool({ name: "even", description: "", targets: (args) => ((targeted = args), {}), run: (args) => [args, targeted], parameters: {
			internals: "of the library",
			"~standard": {
				jsonSchema: { input: ({ target }) => ({ $schema: "x", type: "object", properties: { n: { type: "integer", description: target } } }) },
				validate: async ({ n = 2 }) => (n % 2 ? { issues: [{ message: "odd", path: [{ key: "n" }] }] } : { value: { n } }),
			},
		} })`)}})
	s.Turn("go", modeltest.Call("even", `{}`), modeltest.Call("even", `{"n": 3}`))
	if calls := All[event.ToolEnd](s); calls[0].Result != `[{"n":2},{"n":2}]` || !strings.HasSuffix(calls[1].Result, "the arguments are not valid: n: odd") {
		t.Errorf("the calls were %+v", calls)
	}
	if request := string(s.Server.Requests()[0].Body); !strings.Contains(request, `"description":"draft-2020-12"`) || strings.Contains(request, "internals") {
		t.Errorf("the model got %s", request)
	}
}

func TestALibrarysInternalsAreNoParameters(t *testing.T) {
	t.Parallel()
	const schemas = `class Old { _def = {}; safeParse() {} }; const plain = { type: "object", "~standard": { validate() {} } };`
	cases := map[string][2]string{
		"old":    {`new Old()`, "z.toJSONSchema"},
		"plain":  {`plain`, "cannot give JSON Schema"},
		"shape":  {`{ path: new Old() }`, "parameters.path is a library's schema"},
		"nested": {`{ type: "object", properties: { a: { anyOf: [plain] } } }`, "parameters.properties.a.anyOf.0 is"},
	}
	setup := Setup{Config: patient}
	for name, c := range cases {
		setup.Bundles = append(setup.Bundles, Plugin(name, "", schemas+`chi.tool({ name: "t", description: "", run() {}, parameters: `+c[0]+` })`))
	}
	s := Start(t, setup)
	for name, c := range cases {
		if got := Await(s, func(notice event.Notice) bool { return notice.Bundle == name }).Text; !strings.Contains(got, c[1]) {
			t.Errorf("%s: %q lacks %q", name, got, c[1])
		}
	}
}
