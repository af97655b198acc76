package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// serve starts an HTTP server, and returns the keys that reach it with a token.
func (w *world) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	w.env = append(w.env, "API_TOKEN=open-sesame")
	return fmt.Sprintf(`url: "%s/mcp?key=query-secret", headers: {X-Key: "Bearer ${API_TOKEN}"}`, server.URL)
}

// sdkServer has one tool, hello.
func (w *world) sdkServer() (*sdk.Server, http.Handler) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	addTool(server, "hello")
	w.Cleanup(func() { endSessions(server) })
	return server, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func endSessions(server *sdk.Server) {
	for session := range server.Sessions() {
		session.Close()
	}
}

func addTool(server *sdk.Server, name string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Extra.Header.Get("X-Key")}}}, nil
	})
}

func TestOverHTTP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server, handler := w.sdkServer()
	pool := w.pool(w.serve(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			http.Redirect(out, r, "/moved", http.StatusTemporaryRedirect)
		} else {
			handler.ServeHTTP(out, r)
		}
	}))
	w.want(w.call(pool, "hello", `{}`), "Bearer open-sesame")
	w.want(w.call(pool, "absent", `{}`), "error: ", "unknown tool")
	addTool(server, "later")
	w.until("the list to change", func() bool { return w.names(pool) == "hello later" })
}

func TestAForgottenSessionIsBegunAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, first := w.sdkServer()
	_, second := w.sdkServer()
	var restarted atomic.Bool
	pool := w.pool(w.serve(func(out http.ResponseWriter, r *http.Request) {
		map[bool]http.Handler{false: first, true: second}[restarted.Load()].ServeHTTP(out, r)
	}))
	w.names(pool)
	restarted.Store(true)
	w.want(w.call(pool, "hello", `{}`), "Bearer open-sesame")
}

func TestHTTPFailures(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %v", r.Header) }))
	t.Cleanup(other.Close)
	for want, handler := range map[string]http.HandlerFunc{
		"chi sends nothing to another host": http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP,
		"older SSE transport":               http.NotFound,
		"give a valid token":                func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusUnauthorized) },
		"no connection to http://127.0.0.1": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"text/html":                         func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "<html>") },
		"larger than 16 MiB": func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Type", "application/json")
			fmt.Fprint(out, strings.Repeat(" ", 17<<20))
		},
		"bad key Bearer [redacted]": func(out http.ResponseWriter, r *http.Request) {
			out.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":1,"error":{"code":-32600,"message":"bad key %s at %s"}}`, r.Header.Get("X-Key"), r.URL)
		},
	} {
		w := newWorld(t)
		got := w.names(w.pool(w.serve(handler)))
		w.want(got, "cannot start: ", want)
		w.refuse(got+w.read("log"), "open-sesame", "query-secret")
	}
}

func TestAnHTTPServerThatHangsHoldsUpNothing(t *testing.T) {
	t.Parallel()
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		w := newWorld(t)
		_, handler := w.sdkServer()
		hanging := make(chan struct{}, 10)
		pool := w.pool(w.serve(func(out http.ResponseWriter, r *http.Request) {
			if r.Method != method {
				handler.ServeHTTP(out, r)
				return
			}
			hanging <- struct{}{}
			<-r.Context().Done()
		}))
		listed := make(chan string, 1)
		go func() { listed <- w.names(pool) }()
		if method == http.MethodGet {
			<-hanging
			pool.Close()
			w.want(<-listed, "the session is ending")
		} else {
			w.want(<-listed, "hello")
			pool.Close()
		}
	}
}
