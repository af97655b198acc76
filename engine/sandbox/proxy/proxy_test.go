package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"chi/engine/config"
	"chi/engine/hostname"
)

// start returns a Proxy for which every name leads to loopback.
func start(t *testing.T, options Options) *Proxy {
	t.Helper()
	options.Listen = netip.MustParseAddr("127.0.0.1")
	options.Lookup = func(context.Context, string) ([]netip.Addr, error) { return []netip.Addr{options.Listen}, nil }
	p, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// sites returns the URLs of a plain and a TLS server, as site.test.
func sites(t *testing.T) []string {
	t.Helper()
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "hello "+r.URL.RawQuery+r.Header.Get("Proxy-Authorization"))
	})
	var urls []string
	for _, server := range []*httptest.Server{httptest.NewServer(echo), httptest.NewTLSServer(echo)} {
		t.Cleanup(server.Close)
		urls = append(urls, strings.Replace(server.URL, "127.0.0.1", "site.test", 1)+"/?a;b")
	}
	return urls
}

func addressOf(pass *Pass) *url.URL {
	address, _ := url.Parse(config.Environ(pass.Env()).Get("HTTPS_PROXY"))
	return address
}

// get returns the body, or the error's text.
func get(through *url.URL, page string) string {
	transport := &http.Transport{Proxy: http.ProxyURL(through), DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := (&http.Client{Transport: transport}).Get(page)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	pass := start(t, Options{Rules: Rules{Loopback: true, Hosts: []hostname.Host{{Name: "site.test"}}}}).Pass("x")
	for _, page := range sites(t) {
		if got := get(addressOf(pass), page); got != "hello a;b" {
			t.Errorf("%s: %s", page, got)
		}
		if got := get(addressOf(pass), strings.Replace(page, "site", "other", 1)); strings.Contains(got, "hello") {
			t.Errorf("another host was reached: %s", got)
		}
	}
	if refused := pass.End(); len(refused) != 2 || refused[0].Host.Name != "other.test" {
		t.Errorf("refused: %v", refused)
	}
}

func TestAStrangerIsNotServed(t *testing.T) {
	rules := Rules{Loopback: true, Hosts: []hostname.Host{hostname.Any()}}
	ours, theirs := addressOf(start(t, Options{Rules: rules}).Pass("x")), addressOf(start(t, Options{}).Pass("x"))
	for _, page := range sites(t) {
		for _, user := range []*url.Userinfo{nil, url.User(ours.User.Username()), theirs.User} {
			if got := get(&url.URL{Scheme: "http", Host: ours.Host, User: user}, page); strings.Contains(got, "hello") {
				t.Errorf("%v was served", user)
			}
		}
	}
}

func TestOneQuestionForEachHostAndCommand(t *testing.T) {
	var asked atomic.Int32
	p := start(t, Options{Rules: Rules{Loopback: true}, Ask: func(_ context.Context, command, host string) error {
		if asked.Add(1); command != "trusted" || host != "site.test" {
			return errors.New("no")
		}
		return nil
	}})
	pages, trusted, other := sites(t), p.Pass("trusted"), p.Pass("other")
	var requests sync.WaitGroup
	for i := range 8 {
		requests.Go(func() {
			if got := get(addressOf(trusted), pages[i%2]); got != "hello a;b" {
				t.Error(got)
			}
			if got := get(addressOf(other), pages[i%2]); strings.Contains(got, "hello") {
				t.Error("one command's answer held for another")
			}
		})
	}
	if requests.Wait(); asked.Load() != 2 {
		t.Errorf("asked %d times, want 2", asked.Load())
	}
	trusted.End()
	if got := get(addressOf(trusted), pages[0]); strings.Contains(got, "hello") {
		t.Error("an answer outlasted its command")
	}
}

func TestANameDoesNotOpenLoopback(t *testing.T) {
	page := sites(t)[0]
	parsed, _ := url.Parse(page)
	site, _ := hostname.Parse(parsed.Host)
	for want, rules := range map[string]Rules{
		"loopback is not allowed": {Hosts: []hostname.Host{site}},
		"another proxy":           {Hosts: []hostname.Host{site}, Loopback: true, Closed: []uint16{site.Port}},
		"hello":                   {Hosts: []hostname.Host{site, {Name: "localhost", Port: site.Port}}},
	} {
		if got := get(addressOf(start(t, Options{Rules: rules}).Pass("x")), page); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The verdicts are tested as functions: nothing here connects.
func TestLinkLocalNeedsItsOwnEntry(t *testing.T) {
	name := hostname.Host{Name: "site.test", Port: 80}
	wide := Rules{Loopback: true, Hosts: []hostname.Host{hostname.Any(), name}}
	for _, text := range []string{"169.254.1.2", "::ffff:169.254.1.2", "fe80::1%eth0", "64:ff9b::a9fe:102"} {
		address := netip.MustParseAddr(text)
		literal := hostname.Host{Name: text, Port: 80}
		p := &Proxy{options: Options{Rules: wide, Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1"), address}, nil
		}}}
		if addresses, err := p.resolve(t.Context(), name); err == nil || wide.judgeName(literal) == nil {
			t.Errorf("%s is open: %v", text, addresses)
		}
		if refusal := (Rules{Hosts: []hostname.Host{literal}}).judgeName(literal); refusal != nil {
			t.Errorf("listed by itself: %v", refusal)
		}
	}
	for _, text := range []string{"2851995906", "0xa9fe0102", "169.254.258", "0251.0376.1.2"} {
		if wide.judgeName(hostname.Host{Name: text, Port: 80}) == nil {
			t.Errorf("%s is open", text)
		}
	}
	if refusal := wide.judgeAddress(name, netip.MustParseAddr("10.1.2.3")); refusal != nil {
		t.Errorf("an allowed host on a private network: %v", refusal)
	}
}

func TestChainsToTheUsersProxy(t *testing.T) {
	var seen atomic.Int32
	users := addressOf(start(t, Options{Rules: Rules{Loopback: true}, Approved: func(string) bool { return seen.Add(1) > 0 }}).Pass(""))
	options := Options{Rules: Rules{Loopback: true, Hosts: []hostname.Host{hostname.Any()}}, Upstream: http.ProxyURL(users)}
	for _, page := range sites(t) {
		if got := get(addressOf(start(t, options).Pass("x")), page); got != "hello a;b" {
			t.Errorf("%s: %s", page, got)
		}
	}
	if seen.Load() != 2 {
		t.Errorf("the user's proxy saw %d requests, want 2", seen.Load())
	}
}

func TestAChainedTunnelKeepsAGreetingAndAHalfClose(t *testing.T) {
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\ngreeting ")
		said, _ := io.ReadAll(conn)
		_, _ = conn.Write(said)
	}))
	defer users.Close()
	upstream, _ := url.Parse(users.URL)
	p := start(t, Options{Rules: Rules{Hosts: []hostname.Host{hostname.Any()}}, Upstream: http.ProxyURL(upstream)})
	conn, err := connectThrough(t.Context(), addressOf(p.Pass("x")), hostname.Host{Name: "site.invalid", Port: 22})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "and echo")
	_ = conn.(*net.TCPConn).CloseWrite()
	if got, _ := io.ReadAll(conn); string(got) != "greeting and echo" {
		t.Errorf("got %q", got)
	}
}
