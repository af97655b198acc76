package secret

import "testing"

func TestNpmSettings(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFfund = false\r\n\r\n@a:registry=https://a.test/@a/\r\n": "fund = false\n@a:registry=https://a.test/@a/\n",
		"ignore-scripts=true": "ignore-scripts=true\n",
	} {
		if got, whole := NpmSettings(text); got != want || !whole {
			t.Errorf("%q: got %q, %v", text, got, whole)
		}
	}
	for text, want := range map[string]string{
		"//a.test/:_authToken=x": "", "_auth = x": "", "_password=x": "", "; _authToken=x": "", "#x": "", `key="x"`: "", "https-proxy=http://p.test": "",
		"registry=https://me:x@a.test/": "registry=https://a.test/\n", "registry=https://me:x#y@a.test/": "registry=https://a.test/\n", "fund=false;x": "fund=false\n",
	} {
		if got, whole := NpmSettings(text); got != want || whole {
			t.Errorf("%q: got %q, %v", text, got, whole)
		}
	}
}
