// Package version reads the version ranges that people know from npm, Cargo
// and RubyGems. The libraries that do so compile regular expressions at
// start-up, which every script host would pay for.
package version

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const operatorSigns = "<>=!~^"

// Satisfies reports whether version lies in the range, such as ">= 0.1, < 2 || ^3".
// Pre-release and build labels are ignored on both sides.
func Satisfies(version, ranges string) (bool, error) {
	have, err := parse(version)
	if err != nil {
		return false, err
	}
	satisfied := false
	for alternative := range strings.SplitSeq(ranges, "||") {
		holds, err := satisfiesAll(have, alternative)
		if err != nil {
			return false, err
		}
		satisfied = satisfied || holds
	}
	return satisfied, nil
}

// Older reports whether a is a lower version than b. It is false if either is no version.
func Older(a, b string) bool {
	first, errA := parse(a)
	second, errB := parse(b)
	return errA == nil && errB == nil && slices.Compare(padded(first), padded(second)) < 0
}

func satisfiesAll(have []int, terms string) (bool, error) {
	if low, high, ok := strings.Cut(terms, " - "); ok {
		terms = ">=" + low + " <=" + high
	}
	rest, all := strings.Trim(terms, " ,"), true
	for {
		operand := strings.TrimLeft(rest, operatorSigns)
		operator := rest[:len(rest)-len(operand)]
		operand = strings.TrimLeft(operand, " ")
		end := strings.IndexAny(operand+" ", " ,"+operatorSigns)
		want, err := parse(operand[:end])
		if err != nil {
			return false, err
		}
		holds, err := compare(padded(have), operator, want)
		if err != nil {
			return false, err
		}
		all = all && holds
		if rest = strings.TrimLeft(operand[end:], " ,"); rest == "" {
			return all, nil
		}
	}
}

// compare takes a short want, such as 1.2, as all the versions that start so.
func compare(have []int, operator string, want []int) (bool, error) {
	order := slices.Compare(have[:len(want)], want)
	keeps := func(parts int) bool {
		parts = min(parts, len(want))
		return order >= 0 && slices.Equal(have[:parts], want[:parts])
	}
	switch operator {
	case "", "=", "==":
		return order == 0, nil
	case "!=":
		return order != 0, nil
	case ">":
		return order > 0, nil
	case ">=":
		return order >= 0, nil
	case "<":
		return order < 0, nil
	case "<=":
		return order <= 0, nil
	case "~":
		return keeps(2), nil
	case "~>":
		return keeps(max(len(want)-1, 1)), nil
	case "^":
		if first := slices.IndexFunc(want, func(part int) bool { return part != 0 }); first >= 0 {
			return keeps(first + 1), nil
		}
		return keeps(len(want)), nil
	}
	return false, fmt.Errorf("%q is not an operator", operator)
}

// parse returns the numbers that text gives, up to any wildcard.
func parse(text string) ([]int, error) {
	core := strings.TrimPrefix(text, "v")
	parts := strings.Split(core[:strings.IndexAny(core+"-", "-+")], ".")
	var numbers []int
	for _, part := range parts {
		if part == "x" || part == "X" || part == "*" {
			break
		}
		number, err := strconv.Atoi(part)
		if err != nil || len(parts) > 3 {
			return nil, fmt.Errorf("%q is not a version", text)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

func padded(numbers []int) []int { return slices.Concat(numbers, make([]int, 3-len(numbers))) }
