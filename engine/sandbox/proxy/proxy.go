// Package proxy is how a confined command reaches other hosts: an HTTP proxy on
// loopback that judges each host, and then the address that it leads to.
package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"chi/engine/hostname"
)

// Options describe a Proxy.
type Options struct {
	// Listen is the loopback address to listen on.
	Listen netip.Addr
	Rules  Rules
	// Approved, if set, reports whether an earlier answer allows a host that Rules does not.
	Approved func(host string) bool
	// Ask, if set, decides on any other host, once for each Pass. Its error says why not.
	// command is "" for a process that has outlived its command.
	Ask func(ctx context.Context, command, host string) error
	// Upstream chooses the user's own proxy for a request, as http.Transport.Proxy does.
	Upstream func(*http.Request) (*url.URL, error)
	// Lookup resolves a name. If it is nil, the system does.
	Lookup func(ctx context.Context, name string) ([]netip.Addr, error)
}

// A Proxy serves only those who hold one of its Passes. It is safe for concurrent use.
type Proxy struct {
	options Options
	secret  string
	address netip.AddrPort
	life    context.Context
	end     context.CancelFunc
	server  *http.Server
	// direct dials only judged addresses; chained dials only the user's proxy.
	direct, chained *http.Transport

	passes     sync.Map // of *Pass, by id
	leftovers  *Pass    // stands in for the passes that have ended
	unresolved sync.Map // of the names that only the user's proxy can resolve
}

// Start returns a Proxy that is listening. Close must follow.
func Start(options Options) (*Proxy, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(options.Listen, 0)))
	if err != nil {
		return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
	}
	p := &Proxy{options: options, secret: rand.Text(), address: netip.AddrPortFrom(options.Listen, listener.Addr().(*net.TCPAddr).AddrPort().Port())}
	p.life, p.end = context.WithCancel(context.Background())
	p.leftovers = p.newPass("")
	p.direct = &http.Transport{DialContext: p.dialJudged, DisableCompression: true, IdleConnTimeout: time.Minute}
	p.chained = &http.Transport{Proxy: options.Upstream, DisableCompression: true, IdleConnTimeout: time.Minute}
	p.server = &http.Server{
		Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return p.life },
	}
	go p.server.Serve(listener) //nolint:errcheck // it ends only by Close
	return p, nil
}

// Address is where the Proxy listens.
func (p *Proxy) Address() netip.AddrPort { return p.address }

// Close ends every connection and question.
func (p *Proxy) Close() {
	p.end()
	_ = p.server.Close()
	p.direct.CloseIdleConnections()
	p.chained.CloseIdleConnections()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	pass := p.authenticate(r)
	if pass == nil {
		w.Header().Set("Proxy-Authenticate", `Basic realm="chi"`)
		http.Error(w, "chi: this proxy takes the name and password in HTTP_PROXY", http.StatusProxyAuthRequired)
		return
	}
	host, ok := target(r)
	if !ok {
		http.Error(w, "chi: want CONNECT host:port, or an http or https URL", http.StatusBadRequest)
		return
	}
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			pass.record(refusal)
			http.Error(w, "chi: the sandbox refused "+refusal.Error(), http.StatusForbidden)
		} else {
			http.Error(w, fmt.Sprintf("chi: %s cannot be reached: %v", host, err), http.StatusBadGateway)
		}
	}
	if refusal := pass.admit(host); refusal != nil {
		fail(w, r, refusal)
		return
	}
	upstream, err := p.route(r, host)
	if err == nil && r.Method == http.MethodConnect {
		err = p.tunnel(w, host, upstream)
	} else if err == nil {
		forwarder := httputil.ReverseProxy{
			Transport: p.direct, FlushInterval: -1, ErrorHandler: fail, ErrorLog: p.server.ErrorLog,
			Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }, // even the parts that Go cannot parse
		}
		if upstream != nil {
			forwarder.Transport = p.chained
		}
		forwarder.ServeHTTP(w, r)
	}
	if err != nil {
		fail(w, r, err)
	}
}

// authenticate returns nil for a stranger.
func (p *Proxy) authenticate(r *http.Request) *Pass {
	id, secret, _ := (&http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}).BasicAuth()
	if subtle.ConstantTimeCompare([]byte(secret), []byte(p.secret)) != 1 {
		return nil
	}
	if pass, found := p.passes.Load(id); found {
		return pass.(*Pass)
	}
	return p.leftovers
}

// target returns the host and port that r is for.
func target(r *http.Request) (hostname.Host, bool) {
	const maxHostBytes = 262
	host, ok := hostname.Parse(r.URL.Host)
	usual, web := map[string]uint16{"http": 80, "https": 443}[r.URL.Scheme]
	host.Port = cmp.Or(host.Port, usual)
	return host, ok && len(r.URL.Host) <= maxHostBytes && host.Port != 0 && web != (r.Method == http.MethodConnect)
}

// tunnel joins the client to host until both are done. After an error, w is unused.
func (p *Proxy) tunnel(w http.ResponseWriter, host hostname.Host, upstream *url.URL) error {
	far, err := p.dial(host, upstream)
	if err != nil {
		return err
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	defer context.AfterFunc(p.life, func() { near.Close(); far.Close() })()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // if the client has gone, the copies end

	var copies sync.WaitGroup
	copies.Go(func() { pour(far, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), near)) })
	pour(near, far)
	copies.Wait()
	return nil
}

// pour copies until from ends, and passes that end on.
func pour(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
		to.Close()
	}
}
