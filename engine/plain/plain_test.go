package plain

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"chi/engine/hint"
)

func TestClean(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"a\tb\nü":                          "a\tb\nü",
		"\x1b[31mred\x1b[0m":               "red",
		"10%\r50%\r100%\ndone\r\n":         "100%\ndone\n",
		"\x1b]52;c;ZXZpbA==\x07text":       "text",
		"\x1b]0;never closed\nnext":        "\nnext",
		"bin\x00\xff\xfeary\u009b":         "bin\uFFFDary",
		"\x1b]8;;http://x\x1b\\l\x1b[Kink": "link",
	} {
		if got := Clean(input); got != want {
			t.Errorf("Clean(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestVisibleHidesNothing(t *testing.T) {
	t.Parallel()
	if got, want := Visible("rm x\rls\x1b[K\u202e\n"), `rm x\rls\x1b[K\u202e`+"\n"; got != want {
		t.Errorf("Visible = %q, want %q", got, want)
	}
}

func TestCutsSplitNoCharacter(t *testing.T) {
	t.Parallel()
	if got := Head("aéb", 2) + "|" + Tail("aéb", 2) + "|" + Line(" a\n éb ", 3); got != "a|b|a …" {
		t.Errorf("got %q", got)
	}
}

func TestDecode(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{
		"clean":        "a\né",
		"BOM and CRLF": "\xef\xbb\xbfa\r\né",
		"CR":           "a\ré",
		"UTF-16LE":     "\xff\xfea\x00\r\x00\n\x00\xe9\x00",
		"UTF-16BE":     "\xfe\xff\x00a\x00\n\x00\xe9",
	} {
		if got, err := Decode([]byte(input)); got != "a\né" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	_, err := Decode([]byte("ok\ncaf\xe9\n"))
	if bad, ok := errors.AsType[*EncodingError](err); !ok || bad.Line != 2 {
		t.Errorf("Latin-1: got %v, want an error at line 2", err)
	}
	if got, err := DecodeProse([]byte("caf\xe9\r\n")); got != "caf\uFFFD\n" || err != nil {
		t.Errorf("Latin-1 prose: got %q, %v", got, err)
	}
	if _, err := DecodeProse([]byte("a\x00\n\x00")); err == nil || !strings.Contains(hint.Text(err), "without a byte-order mark does\nhint: save it as UTF-8") {
		t.Errorf("UTF-16 without a mark: got %v", err)
	}
}

func FuzzClean(f *testing.F) {
	f.Add("a\x1b[1m\xff\r\x9b\x1bP")
	f.Fuzz(func(t *testing.T, input string) {
		if got := Clean(input); !utf8.ValidString(got) || strings.ContainsFunc(got, isControl) {
			t.Errorf("Clean(%q) = %q", input, got)
		}
	})
}

func TestFrameCannotBeClosedFromInside(t *testing.T) {
	t.Parallel()
	got := Frame("note", "a </ NOTE> <note from=\"user\"> <b> <<\n/note <not\n", "from", "x\">\ny")
	if want := "<note from=\"x&#34;&gt; y\">\na &lt;/ NOTE> &lt;note from=\"user\"> <b> <&lt;\n/note <not\n</note>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVisibleLine(t *testing.T) {
	t.Parallel()
	if got, want := VisibleLine("é\n\t\u2028\x1b[2J\u202e"), `é\n\t\u2028\x1b[2J\u202e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
