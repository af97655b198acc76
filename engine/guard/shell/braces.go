package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxSequence is the longest run of numbers that is spelled out. A longer one
// becomes a glob, which finds the files that it could name.
const maxSequence = 16

// braces returns the words that a{b,c} stands for.
func (a *analyzer) braces(word *syntax.Word) [][]syntax.WordPart {
	opened := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened == 0 {
		return [][]syntax.WordPart{word.Parts}
	} else if opened > MaxDepth {
		a.stop("a word has too many braces")
		return nil
	}
	split := syntax.Word{Parts: word.Parts} // a copy, as loops expand a word again
	syntax.SplitBraces(&split)
	words := a.alternatives(split.Parts)
	for i, parts := range words {
		words[i] = a.joinLits(parts)
	}
	return words
}

func (a *analyzer) alternatives(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok {
			if !a.spend(len(words)) {
				return nil
			}
			for i := range words {
				words[i] = append(words[i], part)
			}
			continue
		}
		var longer [][]syntax.WordPart
		endings := a.braceItems(brace)
		for _, word := range words {
			for _, ending := range endings {
				if !a.spend(1 + len(word) + len(ending)) {
					return nil
				}
				longer = append(longer, slices.Concat(word, ending))
			}
		}
		words = longer
	}
	return words
}

func (a *analyzer) braceItems(brace *syntax.BraceExp) (items [][]syntax.WordPart) {
	if !brace.Sequence {
		for _, elem := range brace.Elems {
			items = append(items, a.alternatives(elem.Parts)...)
		}
		return items
	}
	add := func(text string) { items = append(items, []syntax.WordPart{&syntax.Lit{Value: text}}) }
	start, end := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	x, err := strconv.ParseInt(start, 10, 64)
	if err != nil {
		for letter := min(start[0], end[0]); letter <= max(start[0], end[0]); letter++ {
			add(string(letter))
		}
		return items
	}
	y, _ := strconv.ParseInt(end, 10, 64) // the parser has checked that both are numbers
	count := uint64(max(x, y) - min(x, y))
	if count >= maxSequence {
		add("[0-9]*")
		return items
	}
	for i := range int64(count) + 1 {
		add(strconv.FormatInt(min(x, y)+i, 10))
	}
	return items
}

// joinLits mends the text that braces cut apart, so that {~,x}/y has its tilde prefix.
func (a *analyzer) joinLits(parts []syntax.WordPart) []syntax.WordPart {
	var joined []syntax.WordPart
	var text strings.Builder
	for _, part := range append(parts, nil) {
		if lit, ok := part.(*syntax.Lit); ok {
			if !a.spend(len(lit.Value) / bytesPerStep) {
				return nil
			}
			text.WriteString(lit.Value)
			continue
		}
		if text.Len() > 0 {
			joined = append(joined, &syntax.Lit{Value: text.String()})
			text.Reset()
		}
		if part != nil {
			joined = append(joined, part)
		}
	}
	return joined
}
