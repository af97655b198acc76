package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// A value is a word, or what flows through a pipe, as far as it can be known.
type value struct {
	text string
	// glob is true if text stands for the paths that it matches.
	glob bool
	// fetched is true if any of it was downloaded or decoded.
	fetched bool
	// lost is true if some of it is unknown only because the analysis met a limit.
	lost bool
}

func literal(text string) value { return value{text: text} }

func unknown() value { return value{text: anyText} }

// with returns other text of the same origin.
func (v value) with(text string) value {
	v.text = text
	return v
}

// pieces cuts v at any of the separators, and drops repeats that follow each other.
func (v value) pieces(separators string) []value {
	var pieces []value
	for piece := range strings.FieldsFuncSeq(v.text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		pieces = append(pieces, v.with(piece))
	}
	return slices.Compact(pieces)
}

func join(values []value, separator string) value {
	if len(values) == 1 {
		return values[0]
	}
	var joined value
	for _, v := range values {
		joined.glob, joined.fetched = joined.glob || v.glob, joined.fetched || v.fetched
		joined.lost = joined.lost || v.lost
	}
	return joined.with(strings.Join(texts(values), separator))
}

func texts(values []value) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = v.text
	}
	return all
}

func anyFetched(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.fetched })
}

func anyLost(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.lost })
}

// blurred returns unknown text that has the origin of values.
func blurred(values ...value) value {
	return value{text: anyText, fetched: anyFetched(values), lost: anyLost(values)}
}

// lose is blurred for text that could have been known, but for a limit.
func lose(values ...value) value { return blurred(append(slices.Clip(values), value{lost: true})...) }

// from returns the values from index i on, which may be past the end.
func from(values []value, i int) []value { return values[min(i, len(values)):] }

// firstOr returns the first value, or else the fallback.
func firstOr(values []value, fallback value) value {
	if len(values) == 0 {
		return fallback
	}
	return values[0]
}

// first returns the text of the first value, or "".
func first(values []value) string { return firstOr(values, value{}).text }

// unescape reads backslash escapes as $'...' and printf do. A NUL, which is
// only ever printed to separate things, becomes a newline.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	text, _, _ = expand.Format(&expand.Config{}, text, nil) // without arguments it cannot fail
	return strings.ReplaceAll(text, "\x00", "\n")
}

// streams are a command's standard input and output.
type streams struct {
	in value
	// inFile is true if the input is a file that existed before the line ran.
	inFile bool
	out    *output // nil if nothing reads it
	// redirects are the files opened for the next simple command.
	redirects []Touch
}

// An output collects what commands print, on all of their branches.
type output struct{ parts []value }

func (o *output) write(v value) {
	if o != nil && v.text != "" && (len(o.parts) == 0 || o.parts[len(o.parts)-1] != v) {
		o.parts = append(o.parts, v)
	}
}

func (o *output) all() value { return join(o.parts, "") }
