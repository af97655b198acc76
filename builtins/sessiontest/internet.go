package sessiontest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Internet starts a user's proxy on loopback that plays every host, with handler or
// else by saying "hello from HOST". It returns the variable that names the proxy.
// Tests use hosts below .invalid, which chi looks up nowhere.
func Internet(tb testing.TB, handler http.HandlerFunc) (variable string) {
	tb.Helper()
	if handler == nil {
		handler = func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "hello from "+r.Host) }
	}
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return "HTTP_PROXY=" + server.URL
}
