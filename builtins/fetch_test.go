package builtins_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "chi/builtins/sessiontest"
)

// webServer returns the address of a server for scripts to fetch from.
func webServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			_ = json.NewEncoder(w).Encode(map[string]string{
				"method": r.Method, "type": r.Header.Get("Content-Type"), "token": r.Header.Get("X-Token"), "body": string(body),
			})
		case "/teapot":
			w.Header()["X-Twice"] = []string{"a", "b"}
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprint(w, "\uFEFFé")
		case "/redirect":
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/declared":
			w.Header().Set("Content-Length", fmt.Sprint(16<<20+1))
		case "/endless":
			for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		case "/hang":
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestFetch(t *testing.T) {
	t.Parallel()
	Start(t, Setup{
		Bundles: []Files{Suite(t, `permissions: {net: ["{settings.near}"]}`, "testdata/fetch.js")},
		Config:  patient + fmt.Sprintf("bundles: {suite: {near: '%s'}}", webServer(t)),
	}).RunSuite(t)
}
