package proxy

import (
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"sync"
	"time"

	"chi/engine/hostname"
)

// maxRefusals is how many of a Pass's refusals are kept.
const maxRefusals = 8

// A Pass is one command's use of a Proxy. An answer about a host holds for the
// whole Pass, however many connections follow. It is safe for concurrent use.
type Pass struct {
	proxy       *Proxy
	id, command string
	life        context.Context
	end         context.CancelFunc

	mu      sync.Mutex
	answers map[string]func() error // by the host's name
	refused []*Refusal
	// open holds the hosts that are being asked about, without a break since began. waited is the time before that.
	open   []hostname.Host
	began  time.Time
	waited time.Duration
}

// Pass returns a new Pass for command, which questions will name. End must follow.
func (p *Proxy) Pass(command string) *Pass {
	pass := p.newPass(command)
	p.passes.Store(pass.id, pass)
	return pass
}

func (p *Proxy) newPass(command string) *Pass {
	pass := &Pass{proxy: p, id: rand.Text()[:8], command: command, answers: map[string]func() error{}}
	pass.life, pass.end = context.WithCancel(p.life)
	return pass
}

// Env returns the variables that send a command's connections through the Proxy.
func (p *Pass) Env() []string {
	const direct = "localhost,127.0.0.1,::1"
	address := (&url.URL{Scheme: "http", User: url.UserPassword(p.id, p.proxy.secret), Host: p.proxy.Address().String()}).String()
	return []string{
		"HTTP_PROXY=" + address, "http_proxy=" + address, "HTTPS_PROXY=" + address, "https_proxy=" + address,
		"ALL_PROXY=" + address, "all_proxy=" + address, "NO_PROXY=" + direct, "no_proxy=" + direct,
		"YARN_HTTP_PROXY=" + address, "YARN_HTTPS_PROXY=" + address, // from version 2 on, Yarn reads only these
	}
}

// End withdraws the Pass's open questions, and returns what it was refused. What
// the command left running is from now on asked about apart from it.
func (p *Pass) End() []*Refusal {
	p.proxy.passes.Delete(p.id)
	defer p.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	refused := slices.Clone(p.refused)
	for _, host := range p.open {
		refused = append(refused, &Refusal{Host: host, Reason: "the user had not answered"})
	}
	return refused
}

// Waited returns how long the Pass has had questions open so far.
func (p *Pass) Waited() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.open) == 0 {
		return p.waited
	}
	return p.waited + time.Since(p.began)
}

func (p *Pass) ask(host hostname.Host) error {
	p.mu.Lock()
	if p.open = append(p.open, host); len(p.open) == 1 {
		p.began = time.Now()
	}
	p.mu.Unlock()
	err := p.proxy.options.Ask(p.life, p.command, host.Name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open = slices.DeleteFunc(p.open, func(other hostname.Host) bool { return other == host }); len(p.open) == 0 {
		p.waited += time.Since(p.began)
	}
	return err
}

// admit returns nil if host may be looked up and connected to.
func (p *Pass) admit(host hostname.Host) *Refusal {
	options := p.proxy.options
	if refusal := options.Rules.judgeName(host); refusal != nil || host.IsLoopback() || options.Rules.lists(host) {
		return refusal
	}
	if options.Approved != nil && options.Approved(host.Name) {
		return nil
	}
	if options.Ask == nil {
		return &Refusal{Host: host, Reason: "the host is not allowed"}
	}
	p.mu.Lock()
	answer, asked := p.answers[host.Name]
	if !asked {
		answer = sync.OnceValue(func() error { return p.ask(host) })
		p.answers[host.Name] = answer
	}
	p.mu.Unlock()
	if err := answer(); err != nil {
		return &Refusal{Host: host, Reason: err.Error()}
	}
	return nil
}

func (p *Pass) record(refusal *Refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefusals && !slices.ContainsFunc(p.refused, func(r *Refusal) bool { return *r == *refusal }) {
		p.refused = append(p.refused, refusal)
	}
}
