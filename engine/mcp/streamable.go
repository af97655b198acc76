package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"chi/engine/config"
	"chi/engine/hint"
)

// streamable is a server at an address. Every request goes to that origin and no other.
type streamable struct {
	target
	network *http.Transport
	// life ends every request.
	life context.Context
	end  context.CancelFunc
	// trouble is what went wrong with the latest POST, which the SDK would not say as well.
	trouble atomic.Pointer[error]

	mu         sync.Mutex
	connection sdk.Connection
}

func newStreamable(t target, env config.Environ) *streamable {
	s := &streamable{target: t, network: &http.Transport{Proxy: env.Proxy(), ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Connect implements [sdk.Transport].
func (s *streamable) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inner := sdk.StreamableClientTransport{Endpoint: s.url.String(), HTTPClient: &http.Client{Transport: s}, MaxEventSize: maxMessageBytes}
	s.connection, err = inner.Connect(ctx)
	return s.connection, err
}

// forgottenKey names a flag in a call's context, which says that the server refused it for its session.
// The SDK's own error for that can lose the race with the end of the connection.
type forgottenKey struct{}

// RoundTrip implements [http.RoundTripper]. It sees each redirect too.
func (s *streamable) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.send(request)
	if request.Method == http.MethodPost && request.Context().Err() == nil {
		trouble := err
		if err == nil {
			trouble = s.judge(response)
			forgotten, watched := request.Context().Value(forgottenKey{}).(*atomic.Bool)
			if watched && response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "" {
				forgotten.Store(true)
			}
		}
		s.trouble.Store(&trouble)
	}
	return response, err
}

func (s *streamable) send(request *http.Request) (*http.Response, error) {
	if !strings.EqualFold(origin(request.URL), origin(s.url)) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, hint.With(fmt.Errorf("the server redirects to %s, and chi sends nothing to another host", origin(request.URL)),
			"if you trust that address, make it the server's url")
	}
	ctx, cancel := context.WithCancel(request.Context())
	detach := context.AfterFunc(s.life, cancel)
	release := func() { detach(); cancel() }
	request = request.Clone(ctx)
	maps.Copy(request.Header, s.headers)
	response, err := s.network.RoundTrip(request)
	if err != nil {
		release()
		return nil, fmt.Errorf("no connection to %s: %w", origin(s.url), err)
	}
	// A stream has no end, and the SDK limits each of its events.
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	response.Body = responseBody{response.Body, release}
	return response, nil
}

// judge explains the statuses that a mistake in config.yml gives.
func (s *streamable) judge(response *http.Response) error {
	err := fmt.Errorf("%s answered %d %s", origin(s.url), response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return hint.With(err, "give a valid token under the server's headers; chi does not sign in through OAuth")
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return hint.With(err, "check that url is the server's streamable HTTP address, often /mcp; the older SSE transport is not supported")
	}
	return nil
}

func (s *streamable) annotate(err error) error {
	if trouble := s.trouble.Load(); trouble != nil && *trouble != nil && !isRefusal(err) {
		return *trouble
	}
	return err
}

// stop asks the server to end its session, but waits only a moment.
func (s *streamable) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	impatience := time.AfterFunc(farewell, s.end)
	if s.connection != nil {
		_ = s.connection.Close()
	}
	impatience.Stop()
	s.end()
	s.network.CloseIdleConnections()
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

type responseBody struct {
	io.ReadCloser
	release func()
}

func (b responseBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = errTooLarge
	}
	return n, err
}

func (b responseBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
