package readonly

import "testing"

func TestLine(t *testing.T) {
	t.Parallel()
	for want, lines := range map[bool][]string{
		true: {
			"ls -la", `cd src && grep -rn "a b" . 2>/dev/null | head -5`, "git status --short; git diff 2>&1", "sed -n '1,20p' a.go",
			"find . -name '*.go' | sort -u", "wc -l <a", "cat *.md",
		},
		false: {
			"make", "echo a >b", "cat a >>b", "ls >&out", "cat <>a", "echo $(rm a)", "ls $FLAGS", "PATH=. ls", "./ls", "find . -delete", `find . -del"ete"`,
			`find . \-delete`, "find . -{delete,print}", "sed -i 1d a", "sed -n 1p -i a", "sed -n '1w b' a", "sort -uo a a", "git diff --output=a",
			"git checkout a", "git -c core.pager=x log", "rg --pre x a", "ls | tee a", "ls() { rm a; }; ls", "cat <(rm a)", "ls 'a", ">a",
		},
	} {
		for _, line := range lines {
			if Line(line) != want {
				t.Errorf("Line(%q) is not %v", line, want)
			}
		}
	}
}
