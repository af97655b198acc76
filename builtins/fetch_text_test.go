package builtins_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	. "chi/builtins/sessiontest"
)

func TestFetchDecodesTheCharset(t *testing.T) {
	t.Parallel()
	cases := []struct{ contentType, body, want string }{
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{`text/plain; Charset="Shift_JIS"`, "\x93\xfa\x96\x7b", "日本"},
		{"text/plain; charset=iso-8859-1", "\uFEFFcafé", "café"},
		{"application/json", "\xff\xfe1\x00", "1"},
		{"text/plain; charset=nonsense", "café", "café"},
		{"text/plain", "caf\xe9", "caf\uFFFD"},
		{"text/html", "<!--<meta charset=gbk>--><META content='text/html; charset=koi8-r' http-equiv=content-type>\xc4", "<!--<meta charset=gbk>--><META content='text/html; charset=koi8-r' http-equiv=content-type>д"},
		{"text/html", "<meta charset=utf-16>\xff", "<meta charset=utf-16>\uFFFD"},
		{"text/html", "caf\xe9", "café"},
		{"text/html", "café\xff", "café\uFFFD"},
		{"text/html", "<meta charset=koi8-r>\xc4\xc1", "<meta charset=koi8-r>да"},
		{"text/html", fmt.Sprintf("%2000s", "é"), fmt.Sprintf("%2000s", "é")},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Type", cases[i].contentType)
		fmt.Fprint(w, cases[i].body)
	}))
	t.Cleanup(server.Close)
	s := Start(t, Setup{Config: patient, Bundles: []Files{Plugin("b", fmt.Sprintf("permissions: {net: [%q]}", server.Listener.Addr()),
		`chi.command({name: "get", run: async (url, ctx) => (await ctx.fetch(url)).text()})`)}})
	for i, c := range cases {
		if end := s.Command(fmt.Sprintf("/get %s?%d", server.URL, i)); end.Text != c.want {
			t.Errorf("%s: got %q, want %q; %s", c.contentType, end.Text, c.want, end.Error)
		}
	}
}
