package version_test

import (
	"testing"

	"chi/engine/bundle/version"
)

func TestSatisfies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ ranges, inside, outside string }{
		{">= 0.1.0", "0.1.0", "0.0.9"},
		{">=0.2,<1", "0.10.0", "1.0.0"},
		{">=1.2 <=1.4", "1.4.9", "1.5.0"},
		{"> 1.2", "1.3.0", "1.2.5"},
		{"^1.2.3", "1.9.0", "2.0.0"},
		{"^0.2.3", "0.2.9", "0.3.0"},
		{"^0.0.3", "0.0.3", "0.0.4"},
		{"~1.2.3", "1.2.9", "1.3.0"},
		{"~1", "1.9.0", "2.0.0"},
		{"~> 0.1", "0.9.0", "1.0.0"},
		{"~> 0.1.2", "0.1.9", "0.2.0"},
		{"1.x || v3.1", "3.1.4-rc.1", "2.0.0"},
		{"1.0 - 2.1", "2.1.7", "2.2.0"},
		{"*, != 1.0.1", "1.0.0", "1.0.1"},
	} {
		in, err := version.Satisfies(c.inside, c.ranges)
		if out, _ := version.Satisfies(c.outside, c.ranges); err != nil || !in || out {
			t.Errorf("%q: %s gives %v, %s gives %v, error %v", c.ranges, c.inside, in, c.outside, out, err)
		}
	}
	for _, bad := range []string{"", ">=", "=> 1", "latest", "1.2.3.4", "1 ||", ">= 1..2"} {
		if _, err := version.Satisfies("1.0.0", bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestOlder(t *testing.T) {
	t.Parallel()
	if !version.Older("1.9", "1.10") || version.Older("1.0", "1.0.0") || version.Older("nightly", "2") {
		t.Error("Older is wrong")
	}
}
