package markdown

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"chi/cmd/chi/internal/tui/golden"
)

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/sample.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// streamed renders text in random pieces.
func streamed(text string, random *rand.Rand) (lines []string) {
	var s Stream
	for text != "" {
		n := min(1+random.IntN(12), len(text))
		lines, text = append(lines, s.Write(text[:n], 40)...), text[n:]
		s.Open(40)
	}
	return append(lines, s.Close(40)...)
}

func TestRender(t *testing.T) {
	t.Parallel()
	golden.Want(t, "sample", Render(sample(t), 40))
}

func TestPiecesRenderAsTheWhole(t *testing.T) {
	t.Parallel()
	text := sample(t)
	var whole Stream
	want := whole.render(text, 40)
	for seed := range uint64(10) {
		if got := streamed(text, rand.New(rand.NewPCG(seed, 0))); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n%s\nwant:\n%s", seed, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestNothingBecomesAControlCharacter(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"\x1b]52;c;eA==\a", "\x1b[2J", "\x1b[8m", "\u009b2J", "\x9b", "&#27;[8m", "&#x1b;", "&#155;", "&#7;", "&#13;", "\r", "\xff",
		"[a](", ")", "<http://a/", ">", "`", "```go\n", "\n", "\n\n", "- ", "1. ", "> ", "| a |\n|-|\n| ", "*", "~~", "# ", "[r]: ", "<b ", "    ", "\t", "日",
	}
	own := regexp.MustCompile(`\x1b\[(|1|2|3|4|9|3[1-6]|1;36)m`)
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		for range 20 {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, line := range streamed(text.String(), random) {
			if strings.ContainsFunc(own.ReplaceAllString(line, ""), unicode.IsControl) {
				t.Fatalf("%q gave %q", text.String(), line)
			}
		}
	}
}

func TestLittleIsHeldOfALongAnswer(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		start, again string
		held         int
	}{
		{"```go\n", "x := 1\n", 100},
		{"", "- x\n", 100},
		{"", "x\n\n", 100},
		{"", "x is a word ", 2 * maxOpen},
		{"", "x is a line\n", 2 * maxOpen},
		{strings.Repeat("> ", 200), "x is deep ", 2 * maxOpen},
	} {
		const times = 4000
		var s Stream
		lines := s.Write(test.start+strings.Repeat(test.again, times), 80)
		if held := len(s.source) + len(s.partial); held > test.held {
			t.Errorf("%q: %d bytes are held", test.again, held)
		}
		if got := strings.Count(strings.Join(append(lines, s.Close(80)...), ""), "x"); got != times {
			t.Errorf("%q was shown %d times", test.again, got)
		}
	}
}
