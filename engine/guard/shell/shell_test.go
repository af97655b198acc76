package shell_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/guard/shell"
)

func analyze(line string) shell.Analysis {
	return shell.Analyze(line, shell.Setting{Cwd: "/no/repo", Dirs: config.Dirs{Home: "/no/home", Temp: "/no/tmp"}})
}

func TestCommandsAreNormalised(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		`A=b /bin/"ls" -l 'a b' # c`:                         {"ls|-l|a b"},
		`sudo -u x timeout 5 git -C d push`:                  {"sudo|-u|x", "timeout|5", "git|push"},
		`echo a{1..3} {x,y}z "{p,q}" {}`:                     {"echo|a1|a2|a3|xz|yz|{p,q}|{}"},
		`v='a  b'; ls $v "$v" "" $UNSET/x`:                   {"ls|a|b|a  b||…/x"},
		`ls ~ ~/x "~" a~ "\$a\b" \$a $'\t'`:                  {`ls|/no/home|/no/home/x|~|a~|$a\b|$a|` + "\t"},
		`f=a/b.tar.gz; ls ${f%.*} ${f%%.*} ${f#*.} ${f##*/}`: {"ls|a/b.tar|a/b|tar.gz|b.tar.gz"},
		`echo a b | xargs -n1 rm`:                            {"echo|a|b", "xargs|-n1", "rm|a", "rm|b"},
	} {
		var got []string
		for _, command := range analyze(line).Commands {
			got = append(got, shell.Display(strings.Join(command.Words, "|")))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\n\twant %q\n\tgot  %q", line, want, got)
		}
	}
}

func nest(open, inner, end string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

func TestNestingLimit(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{
		{"( ", " )"},
		{"{ ", "; }"},
		{`echo "$(`, `)"`},
		{"if a; then ", "; fi"},
		{"while a; do ", "; done"},
		{"for a in b; do ", "; done"},
		{"eval ", ""},
		{"env ", ""},
		{"time ", ""},
		{"${a:+", "}"},
		{"cat <(", ")"},
	} {
		if got := analyze(nest(pair[0], "ls", pair[1], shell.MaxDepth)).Unparsed; got != "" {
			t.Errorf("%q at the limit: %s", pair, got)
		}
		for _, depth := range []int{shell.MaxDepth + 1, 2000} {
			if got := analyze(nest(pair[0], "ls", pair[1], depth)).Unparsed; got == "" {
				t.Errorf("%q nested %d deep was analysed", pair, depth)
			}
		}
	}
}

// explosive returns lines of about size bytes that would overflow the stack, or
// take exponential or quadratic work.
func explosive(size int) map[string]string {
	fill := func(text string) string { return strings.Repeat(text, size/len(text)) }
	var calls strings.Builder
	for i := range 45 {
		fmt.Fprintf(&calls, "f%d() { f%d; f%[2]d; }\n", i, i+1)
	}
	return map[string]string{
		"parentheses": fill("("), "substitutions": fill("$("), "blocks": fill("{ "), "parameters": fill("${a:-"),
		"negations": "[[ " + fill("! "), "arithmetic": "$((" + fill("("), "sum": "$((" + fill("1+") + "1))",
		"functions": fill("f() "), "evals": fill("eval "), "wrappers": fill("env "), "open braces": fill("{a"),
		"braces":    "echo " + strings.Repeat("{a,b}", 60),
		"variables": "a=x; " + strings.Repeat("a=$a$a; ", 60),
		"arrays":    "a=(x); " + strings.Repeat(`a=("${a[@]}" "${a[@]}"); `, 60),
		"calls":     calls.String() + "f0",
		"loops":     nest("for a in 1 2 3 4; do ", "ls", "; done", 40),
		"quine":     `a='eval "$a"; eval "$a"'; eval "$a"`,
		"traps":     `a='trap "$a" 0; trap "$a" 0'; eval "$a"`,
		"files":     "echo x > a; " + strings.Repeat("cat a a > b; cat b b > a; ", 30),
		"aliases":   "git -c alias.a=b -c alias.b=a a",
	}
}

// long returns lines of about size bytes that are only long.
func long(size int) map[string]string {
	fill := func(text string) string { return strings.Repeat(text, size/len(text)) }
	return map[string]string{
		"list": fill("ls -l; "), "and": fill("make && ") + "ls", "pipe": fill("cat | ") + "ls", "words": "echo " + fill("word "),
		"elif": "if a; then b; " + fill("elif a; then b; ") + "fi", "word": "echo " + fill("a"), "quotes": "echo " + fill(`"a"'b'`),
		"heredoc": "cat > x <<'E'\n" + fill("(((( $( {\n") + "E\n", "assignments": fill("a=1; b=$a; a=2; "),
		"path": "rm " + fill("a/"), "files": "rm -rf " + fill("some/file "),
	}
}

func TestExplosiveLinesAreGivenUp(t *testing.T) {
	t.Parallel()
	if got := analyze(strings.Repeat("a", shell.MaxBytes+1)).Unparsed; !strings.Contains(got, "1 MiB") {
		t.Errorf("past the size limit: %q", got)
	}
	for name, line := range explosive(32 << 10) {
		if analyze(line).Unparsed == "" {
			t.Errorf("%s was analysed", name)
		}
	}
	if got := analyze(strings.Repeat("(", shell.MaxBytes)).Unparsed; !strings.Contains(got, "nested") {
		t.Errorf("the deepest line: %q", got)
	}
}

func TestLongLinesAreAnalysed(t *testing.T) {
	t.Parallel()
	for name, line := range long(16 << 10) {
		if got := analyze(line).Unparsed; got != "" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func BenchmarkLargest(b *testing.B) {
	const size = shell.MaxBytes - 64
	for kind, lines := range map[string]map[string]string{"long": long(size), "explosive": explosive(size)} {
		for name, line := range lines {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for b.Loop() {
					analyze(line)
				}
			})
		}
	}
}
