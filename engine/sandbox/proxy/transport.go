package proxy

import (
	"context"
	"errors"
	"net/http"
)

// A Transport makes chi's own requests as a Proxy makes a command's: it judges
// where a host leads, and connects only there. The caller has allowed the host itself.
type Transport struct{ proxy *Proxy }

// NewTransport uses the Rules, Upstream and Lookup of options. It listens nowhere.
func NewTransport(options Options) Transport {
	p := &Proxy{options: options, life: context.Background()}
	p.direct = &http.Transport{DialContext: p.dialJudged, TLSHandshakeTimeout: dialTimeout, IdleConnTimeout: dialTimeout, ForceAttemptHTTP2: true}
	p.chained = &http.Transport{Proxy: options.Upstream, TLSHandshakeTimeout: dialTimeout, IdleConnTimeout: dialTimeout, ForceAttemptHTTP2: true}
	return Transport{p}
}

// RoundTrip implements [http.RoundTripper]. The error for a closed address wraps a *Refusal.
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	host, ok := target(r)
	if !ok {
		return nil, errors.New("want a request for an http or https URL")
	}
	if refusal := t.proxy.options.Rules.judgeName(host); refusal != nil {
		return nil, refusal
	}
	switch upstream, err := t.proxy.route(r, host); {
	case err != nil:
		return nil, err
	case upstream != nil:
		return t.proxy.chained.RoundTrip(r)
	}
	return t.proxy.direct.RoundTrip(r)
}

// CloseIdleConnections ends the connections that no request is using.
func (t Transport) CloseIdleConnections() {
	t.proxy.direct.CloseIdleConnections()
	t.proxy.chained.CloseIdleConnections()
}
