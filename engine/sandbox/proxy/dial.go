package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

	"chi/engine/hostname"
)

const (
	dialTimeout = 30 * time.Second
	// chainedLookupTimeout is short, since behind a proxy there may be no name server at all.
	chainedLookupTimeout = 2 * time.Second
	// headStart is how long one of a host's addresses is tried alone.
	headStart = 250 * time.Millisecond
)

// route returns the user's proxy for r, or nil. That proxy resolves the name
// itself, so the addresses are judged as far as they can be known here.
func (p *Proxy) route(r *http.Request, host hostname.Host) (*url.URL, error) {
	if p.options.Upstream == nil || host.IsLoopback() {
		return nil, nil
	}
	upstream, err := p.options.Upstream(&http.Request{URL: &url.URL{Scheme: cmp.Or(r.URL.Scheme, "https"), Host: host.String()}})
	if upstream != nil && hostname.NeedsPublic(p.options.Rules.Hosts, host) {
		return upstream, p.checkPublic(r.Context(), host)
	}
	if _, skip := p.unresolved.Load(host.Name); upstream == nil || skip {
		return upstream, err
	}
	ctx, cancel := context.WithTimeout(p.life, chainedLookupTimeout)
	defer cancel()
	_, err = p.resolve(ctx, host)
	if _, refused := errors.AsType[*Refusal](err); refused {
		return nil, err
	} else if ctx.Err() != nil {
		p.unresolved.Store(host.Name, nil)
	}
	return upstream, nil
}

// checkPublic refuses a name that does not resolve here, since to the user's proxy it may be a private one.
func (p *Proxy) checkPublic(ctx context.Context, host hostname.Host) error {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	_, err := p.resolve(ctx, host)
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		return &Refusal{host, "its address cannot be looked up here, and a wildcard covers only public addresses", false}
	}
	return err
}

// resolve returns host's addresses, or a *Refusal if any one of them is closed.
func (p *Proxy) resolve(ctx context.Context, host hostname.Host) ([]netip.Addr, error) {
	addresses, err := p.lookup(ctx, host)
	for _, address := range addresses {
		if refusal := p.options.Rules.judgeAddress(host, address); refusal != nil {
			return nil, refusal
		}
	}
	return addresses, err
}

// lookup asks no name server about the names that RFC 6761 settles.
func (p *Proxy) lookup(ctx context.Context, host hostname.Host) ([]netip.Addr, error) {
	switch {
	case host.Address().IsValid():
		return []netip.Addr{host.Address()}, nil
	case host.IsLoopback():
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case strings.HasSuffix(host.Name, ".invalid"):
		return nil, errors.New("no such host")
	case p.options.Lookup != nil:
		return p.options.Lookup(ctx, host.Name)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host.Name)
}

func (p *Proxy) dial(host hostname.Host, upstream *url.URL) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(p.life, dialTimeout)
	defer cancel()
	switch {
	case upstream == nil:
		return p.dialJudged(ctx, "tcp", host.String())
	case upstream.Scheme == "http", upstream.Scheme == "https":
		return connectThrough(ctx, upstream, host)
	}
	dialer, err := socks.FromURL(upstream, socks.Direct)
	if err != nil {
		return nil, err
	}
	return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", host.String())
}

// dialJudged connects to the very addresses that it judged, so that a name cannot change in between.
func (p *Proxy) dialJudged(ctx context.Context, network, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	host, _ := hostname.Parse(target) // admitted already
	addresses, err := p.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	connected, failed := make(chan net.Conn), make(chan error, len(addresses))
	try := func(address netip.Addr) {
		conn, err := new(net.Dialer).DialContext(ctx, network, netip.AddrPortFrom(address.Unmap(), host.Port).String())
		if err != nil {
			failed <- err
			return
		}
		select {
		case connected <- conn:
		case <-ctx.Done():
			conn.Close()
			failed <- ctx.Err()
		}
	}
	for started, failures := 0, 0; failures < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go try(addresses[started])
			started, next = started+1, time.After(headStart)
		}
		select {
		case conn := <-connected:
			return conn, nil
		case failure := <-failed:
			failures, err = failures+1, cmp.Or(err, failure)
		case <-next:
		}
	}
	return nil, cmp.Or(err, errors.New("it has no address"))
}

// connectThrough opens a tunnel to host through the user's HTTP proxy.
func connectThrough(ctx context.Context, upstream *url.URL, host hostname.Host) (net.Conn, error) {
	dial, port := new(net.Dialer).DialContext, "80"
	if upstream.Scheme == "https" {
		dial, port = new(tls.Dialer).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("your proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: host.String()}, Host: host.String(), Header: http.Header{}}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err = request.Write(conn); err == nil {
		err = readAcceptance(conn, request)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("your proxy: %w", err)
	}
	return conn, nil
}

func readAcceptance(conn net.Conn, request *http.Request) error {
	const maxHeaderBytes = 64 << 10
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(byteByByte{conn}, maxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode/100 != 2 {
		return errors.New(response.Status)
	}
	return err
}

// byteByByte keeps a bufio.Reader from taking the first bytes of a host that speaks first.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(len(p), 1)]) }
