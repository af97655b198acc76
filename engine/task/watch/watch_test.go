package watch

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"chi/engine/hint"
)

func parse(tb testing.TB, spec string) (*Matcher, error) {
	tb.Helper()
	var decoded Spec
	if err := json.Unmarshal([]byte(spec), &decoded); err != nil {
		tb.Fatal(err)
	}
	return New(decoded)
}

// decide feeds output in pieces of size, then exits 3.
func decide(tb testing.TB, spec, output string, size int) string {
	tb.Helper()
	matcher, err := parse(tb, spec)
	if err != nil {
		tb.Fatal(err)
	}
	names := map[bool]string{true: "success", false: "failure"}
	for piece := range slices.Chunk([]byte(output), size) {
		if verdict := matcher.Add(piece); verdict != nil {
			return names[verdict.Success]
		}
	}
	if verdict := matcher.End(3); verdict != nil {
		return names[verdict.Success] + " at the end"
	}
	return "nothing"
}

func TestVerdictsDoNotDependOnWhereOutputIsCut(t *testing.T) {
	t.Parallel()
	success := func(key, value string) string {
		spec, _ := json.Marshal(map[string]any{"success_when": []any{map[string]string{key: value}}})
		return string(spec)
	}
	const both = `{"success_when":[{"output_contains":"ready"},{"json_path_exists":"ok"}],"failure_when":[{"output_matches":"(?i)error"}]}`
	for _, c := range []struct{ spec, output, want string }{
		{success("output_contains", "Local: é"), "\x1b[1mLocal\x1b[22m: é", "success"},
		{success("output_contains", "title"), "\x1b]0;title\x07hello\n", "nothing"},
		{success("output_contains", "a\nb"), "a\r\nb", "success"},
		{success("output_contains", "50%"), "10%\r50%\r100%\n", "success"},
		{success("output_contains", "a.c"), "abc\n", "nothing"},
		{success("output_matches", `^port 80$`), "port 8080\nexport 80\n", "nothing"},
		{success("output_matches", `port 80\b`), "port 8080\n", "nothing"},
		{success("output_matches", `^port 80$`), "hello\r\nport 80\r\n", "success"},
		{success("output_matches", `^done$`), "done", "success at the end"},
		{success("output_matches", `up.*`), "up and running", "success"},
		{success("output_matches", `^$`), "one\r\ntwo\r\n", "nothing"},
		{success("json_path_exists", "$.a.b[1]"), "[info] {oops\n{\"a\":{\"b\":[0,null]}}", "success"},
		{success("json_path_exists", "a.b[2]"), `{"a":{"b":[0,1]}}` + "\n", "nothing"},
		{success("json_path_exists", `["a.b"].c`), `12:00 INFO {"a.b":{"c":1}}` + "\n", "success"},
		{success("json_path_exists", "a.b"), "log\n{\r\n  \"a\": {\r\n    \"b\": \"}\"\r\n  }\r\n}\r\n", "success"},
		{success("json_path_exists", "[0].id"), "[\n  {\"id\": 1}\n]", "success"},
		{success("json_path_exists", "id"), "[\n  {\"id\": 1}\n]", "nothing"},
		{both, "ready\nERROR\n", "success"},
		{both, "Error\nready\n", "failure"},
		{both, "{\"ok\":1}\nerror\n", "success"},
		{both, "error\n{\"ok\":1}\n", "failure"},
		{both, "error: not ready\n", "failure"},
		{`{"success_when":[{"exit_code":3}]}`, "x", "success at the end"},
		{`{"success_when":[{"exit_code":0}],"failure_when":[{"exit_code":3}]}`, "", "failure at the end"},
	} {
		for size := 1; size <= len(c.output)+1; size++ {
			if got := decide(t, c.spec, c.output, size); got != c.want {
				t.Errorf("%s on %q in pieces of %d: got %s, want %s", c.spec, c.output, size, got, c.want)
				break
			}
		}
	}
}

func TestLongOutputIsMatchedInBoundedMemory(t *testing.T) {
	t.Parallel()
	matcher, _ := parse(t, `{"success_when":[{"output_contains":"the end"},{"json_path_exists":"a"}]}`)
	for _, piece := range []string{"{\n", " 1,\n", "x"} {
		for range 6 {
			if matcher.Add([]byte(strings.Repeat(piece, 64<<10/len(piece)))) != nil {
				t.Fatal("matched too early")
			}
			if held := len(matcher.earlier) + len(matcher.line) + len(matcher.document.text); held > maxLine+2*lookBack {
				t.Fatalf("holds %d bytes", held)
			}
		}
	}
	if matcher.Add([]byte("the e")) != nil || matcher.Add([]byte("nd")) == nil {
		t.Error("missed a match at the end of a long line")
	}
	if got := decide(t, `{"success_when":[{"output_matches":"^x"}]}`, "y"+strings.Repeat("x", 2*lookBack)+"\nz\n", 1000); got != "nothing" {
		t.Errorf("^ matched where a line was cut: %s", got)
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		`{"timeout_ms":5}`:      "no conditions",
		`{"success_when":[{}]}`: "watch.success_when[0]: a condition needs exactly one key",
		`{"success_when":[{"exit_code":0,"output_contains":"x"}]}`:                  "exactly one key",
		`{"failure_when":[{"exit_code":1},{"output_matches":"(?=x)"}]}`:             "watch.failure_when[1]: error parsing regexp",
		`{"success_when":[{"exit_code":256}]}`:                                      "from 0 to 255",
		`{"success_when":[{"json_path_exists":"$..a"}]}`:                            "is not a JSON path",
		`{"success_when":[{"json_path_exists":"a[*]"}]}`:                            "$.server.ports[0]",
		`{"success_when":[{"exit_code":0}],"timeout_ms":-1}`:                        "timeout_ms",
		`{"success_when":[{"output_matches":"` + strings.Repeat("x", 2000) + `"}]}`: "longer than 1024",
		`{"success_when":[` + strings.Repeat(`{"exit_code":0},`, 32) + `{}]}`:       "the limit is 32",
	} {
		if _, err := parse(t, spec); err == nil || !strings.Contains(hint.Text(err), want) {
			t.Errorf("%.80s: got %v, want %q", spec, err, want)
		}
	}
}
