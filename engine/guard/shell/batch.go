package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (c *call) xargs() {
	o := c.note(leadingOptions(c.args,
		"-a -d -E -I -J -L -n -P -R -S -s -i? -l? -e? --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var"))
	command, input := o.operands, c.io.in
	c.keepOwnWords(command)
	if files := o.values("-a", "--arg-file"); len(files) > 0 {
		c.touch(Read, files...)
		input = join(c.contents(files), "\n")
	}
	if len(command) == 0 {
		command = []value{literal("echo")}
	}
	c.io.in = value{}

	replaced, raw := o.values("-I", "-i", "-J", "--replace"), o.has("-0", "--null", "-d", "--delimiter")
	var lines [][]value
	for _, line := range c.items(input, "\n"+unescape(first(o.values("-d", "--delimiter")))) {
		switch {
		case raw:
			lines = append(lines, []value{line})
		case len(replaced) > 0:
			lines = append(lines, []value{join(quotedFields(line), " ")})
		default:
			lines = append(lines, quotedFields(line))
		}
	}
	items := slices.Concat(lines...)
	if raw && strings.Contains(strings.TrimSpace(input.text), "\n") && slices.ContainsFunc(command, func(v value) bool { return v.text == "-c" }) {
		items = append(items, input) // a script of several lines may be one item
	}
	switch {
	case len(replaced) > 0:
		c.runOnEach(command, cmp.Or(replaced[0].text, "{}"), items)
	case o.has("-L", "-l", "--max-lines"):
		for batch := range slices.Chunk(lines, count(o.last(value{}, "-L", "-l", "--max-lines"), 1)) {
			c.run(slices.Concat(command, slices.Concat(batch...)), c.world)
		}
	case len(items) == 0:
		c.run(command, c.world)
	default:
		for batch := range slices.Chunk(items, count(o.last(value{}, "-n", "--max-args"), len(items))) {
			c.run(slices.Concat(command, batch), c.world)
		}
	}
}

// count reads a positive number.
func count(number value, fallback int) int {
	if n, err := strconv.Atoi(number.text); err == nil && n > 0 {
		return n
	}
	return fallback
}

// quotedFields splits a line as xargs does: at blanks that no quote or backslash protects.
func quotedFields(line value) (fields []value) {
	var field []byte
	var quote byte
	for i, text := 0, line.text; i <= len(text); i++ {
		switch {
		case i == len(text) || quote == 0 && (text[i] == ' ' || text[i] == '\t'):
			if len(field) > 0 {
				fields, field = append(fields, line.with(string(field))), field[:0]
			}
		case quote == 0 && (text[i] == '"' || text[i] == '\''):
			quote = text[i]
		case quote != 0 && text[i] == quote:
			quote = 0
		case quote == 0 && text[i] == '\\' && i+1 < len(text):
			i++
			fallthrough
		default:
			field = append(field, text[i])
		}
	}
	return fields
}

// parallel knows GNU parallel, and the one from moreutils, whose items follow --.
func (c *call) parallel() {
	o := leadingOptions(c.args, "-a -C -d -E -I -j -L -n -N -P -S -s --jobs --arg-file --colsep --delimiter --delay --timeout --halt "+
		"--joblog --results --retries --sshlogin --workdir --wd --tmpdir --env --load --memfree --nice --block --max-args --max-procs --tagstring --id")
	if o.has("--tag") && !slices.ContainsFunc(o.given, func(given option) bool { return len(given.name) > len("--tag") && spells(given.name, "--tagstring") }) {
		o.operands = append(slices.DeleteFunc(o.values("--tag"), func(v value) bool { return v.text == "" }), o.operands...) // no abbreviation
	}
	command, sources := c.parallelSources(o)
	if folder := o.last(literal("."), "--workdir", "--wd"); folder.text != "." {
		c.world = c.within(folder)
	}
	if len(command) == 0 {
		for _, item := range slices.Concat(sources...) {
			c.runLine([]value{item})
		}
		if len(sources) == 1 {
			return
		}
	}
	marker := regexp.MustCompile(`\{(\d*)(\.|/|//|/\.)?\}|` + regexp.QuoteMeta(cmp.Or(first(o.values("-I")), "{}")))
	if !marker.MatchString(join(command, " ").text) {
		command = append(slices.Clip(command), literal("{}"))
	}
	for _, items := range c.combinations(sources) {
		words := make([]value, len(command))
		for i, word := range command {
			words[i] = join(append([]value{word}, items...), "").with(marker.ReplaceAllStringFunc(word.text, func(found string) string {
				chosen := items
				if n := count(literal(marker.FindStringSubmatch(found)[1]), 0); n > 0 && n <= len(items) {
					chosen = items[n-1 : n]
				}
				if text := join(chosen, " ").text; c.spend(1 + len(text)/bytesPerStep) {
					return text
				}
				return ""
			}))
		}
		// Whether the words pass through a shell depends on the options and on which parallel it is.
		c.runLine(words)
		if len(words) > 1 && !strings.ContainsAny(words[0].text, " =") {
			c.run(words, c.world)
		}
	}
}

// parallelSources returns the command, and each list of items.
func (c *call) parallelSources(o options) (command []value, sources [][]value) {
	fromFile := func(file value) []value {
		c.touch(Read, file)
		return c.items(join(c.contents([]value{file}), "\n"), "\n")
	}
	for _, file := range o.values("-a", "--arg-file") {
		sources = append(sources, fromFile(file))
	}
	separator := ""
	if o.has("--") && !slices.Contains(o.operands, literal(":::")) {
		separator, sources = "--", append(sources, nil)
	}
	for _, word := range o.operands {
		switch text := strings.TrimSuffix(word.text, "+"); {
		case text == ":::" || text == "--" && separator == "" && !slices.Contains(o.operands, literal(":::")):
			separator, sources = text, append(sources, nil)
		case text == "::::":
			separator = text
		case separator == "":
			command = append(command, word)
		case separator == "::::":
			sources = append(sources, fromFile(word))
		default:
			sources[len(sources)-1] = append(sources[len(sources)-1], word)
		}
	}
	if sources = slices.DeleteFunc(sources, func(items []value) bool { return len(items) == 0 }); len(sources) == 0 {
		sources = [][]value{c.items(c.io.in, "\n")}
	}
	return command, sources
}

// combinations returns every way to take one item from each source.
func (c *call) combinations(sources [][]value) [][]value {
	all := [][]value{nil}
	for _, items := range sources {
		var longer [][]value
		for _, start := range all {
			if !c.spend(len(items) * (1 + len(start))) {
				return nil
			}
			for _, item := range items {
				longer = append(longer, append(slices.Clip(start), item))
			}
		}
		all = longer
	}
	return all
}
