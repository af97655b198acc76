// Package modeltest is a model server for tests and benchmarks. It speaks the
// real wire formats of Chat Completions, the Responses API and the Messages API,
// and refuses what the real servers refuse.
package modeltest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Handler serves POST /v1/chat/completions, /v1/responses and /v1/messages. It calls answer for
// each valid request, concurrently if they come so, and refuses the others with 400.
func Handler(answer func(Request) Reply) http.Handler {
	return handler(answer, func(error) {})
}

func handler(answer func(Request) Reply, refused func(error)) *http.ServeMux {
	var requests decoder
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", endpoint(func(body []byte, _ http.Header) (Request, error) { return requests.decode(body) }, answer, refused))
	mux.Handle("POST /v1/messages", endpoint(decodeMessages, answer, refused))
	mux.Handle("POST /v1/responses", endpoint(decodeResponses, answer, refused))
	return mux
}

func endpoint(decode func([]byte, http.Header) (Request, error), answer func(Request) Reply, refused func(error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 64<<20)+bytes.MinRead))
		if _, err := body.ReadFrom(r.Body); err != nil {
			return // the client left
		}
		request, err := decode(body.Bytes(), r.Header)
		if err != nil {
			refused(err)
			Error(http.StatusBadRequest, err.Error()).serve(w, r, request)
			return
		}
		request.Header, request.RemoteAddr = r.Header, r.RemoteAddr
		answer(request).serve(w, r, request)
	}
}

// A Server listens on loopback until its test ends. An invalid request fails the test.
type Server struct {
	// URL is a host's url setting; it ends in /v1.
	URL string

	mux      *http.ServeMux
	mu       sync.Mutex
	requests []Request
}

// Start gives the replies in order. A request past the last fails the test.
func Start(tb testing.TB, replies ...Reply) *Server {
	tb.Helper()
	var mu sync.Mutex
	return StartFunc(tb, func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			tb.Error("modeltest: a request came after the last reply")
			return Error(http.StatusBadRequest, "modeltest has no reply left")
		}
		reply := replies[0]
		replies = replies[1:]
		return reply
	})
}

// StartFunc gives whatever answer returns.
func StartFunc(tb testing.TB, answer func(Request) Reply) *Server {
	tb.Helper()
	server := &Server{}
	server.mux = handler(func(request Request) Reply {
		server.mu.Lock()
		server.requests = append(server.requests, request)
		server.mu.Unlock()
		return answer(request)
	}, func(err error) { tb.Errorf("modeltest: invalid request: %v", err) })
	listener := httptest.NewServer(server.mux)
	tb.Cleanup(func() {
		listener.CloseClientConnections() // frees any reply that hangs
		listener.Close()
	})
	server.URL = listener.URL + "/v1"
	return server
}

// Serve answers GET at path, such as /v1/models, with body.
func (s *Server) Serve(path, body string) {
	s.mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

// Requests returns the valid requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
