package hostname

import "testing"

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		pattern, host string
		want          bool
	}{
		{"Example.com.", "example.COM:443", true},
		{"example.com", "www.example.com", false},
		{"example.com:443", "example.com:80", false},
		{"*.example.com", "a.b.example.com:80", true},
		{"*.example.com", "example.com", false},
		{"*.example.com", "badexample.com", false},
		{"*.2.1", "192.0.2.1", false},
		{"*", "192.0.2.1:22", true},
		{"*:443", "example.com:22", false},
		{"2001:db8::1", "[2001:DB8:0::1]:443", true},
	} {
		pattern, patternOK := ParsePattern(test.pattern)
		host, hostOK := Parse(test.host)
		if !patternOK || !hostOK || pattern.Covers(host) != test.want {
			t.Errorf("%s (%v) covers %s (%v): want %v", test.pattern, patternOK, test.host, hostOK, test.want)
		}
	}
}

func TestWhatIsNoPattern(t *testing.T) {
	for _, text := range []string{"", "*.", "a.*.com", "*example.com", "*.192.0.2.1", "https://example.com", "a b", "a:0", "a:65536", "*:x", "bücher.example"} {
		if host, ok := ParsePattern(text); ok {
			t.Errorf("%q was read as %v", text, host)
		}
	}
}
