// Package openai speaks Chat Completions, to OpenAI and to the many servers
// that follow it more or less closely.
package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// A Provider is one model on one server.
type Provider struct {
	target remote.Target
	client *remote.Client

	warnedOfCut atomic.Bool

	mu      sync.Mutex
	dialect dialect
}

// New checks that the host's key is there. It does not touch the network.
func New(target remote.Target) (*Provider, error) {
	client, err := remote.NewClient(target, "/chat/completions", func(header http.Header, key string) {
		header.Set("Authorization", "Bearer "+key)
	})
	if err != nil {
		return nil, err
	}
	return &Provider{target: target, client: client, dialect: dialectOf(client.Hostname())}, nil
}

// CloseIdleConnections drops the connections kept for later requests.
func (p *Provider) CloseIdleConnections() { p.client.CloseIdleConnections() }

// Models lists the models of the same server.
func (p *Provider) Models(ctx context.Context) ([]string, error) { return p.client.Models(ctx) }

// Generate implements [model.Provider].
func (p *Provider) Generate(ctx context.Context, request model.Request, progress func(model.Progress)) (model.Reply, error) {
	return p.client.Generate(ctx, request, progress, p.attempt)
}

func (p *Provider) attempt(ctx context.Context, request model.Request, progress func(model.Progress)) (model.Reply, error) {
	got, err := p.negotiate(ctx, request, progress)
	if err != nil {
		return model.Reply{}, err
	}
	if got.ending() == model.Filtered {
		progress(model.Progress{Warning: p.target.Name() + ": the server's content filter cut the answer short"})
	}
	p.warnOfCut(request, got.usage.Prompt, progress)
	message := model.Message{
		Text:     got.text.String(),
		Thinking: got.reasoning.text.String(),
		Replay:   got.reasoning.replay(),
		Calls:    got.calls.finish(got.ending() != model.Whole),
	}
	return model.Reply{Message: message, Usage: got.usage, Ending: got.ending()}, nil
}

// negotiate sends the request, and sends it again without whatever optional
// part the server refuses. Each part can go only once, so the loop ends.
func (p *Provider) negotiate(ctx context.Context, request model.Request, progress func(model.Progress)) (*answer, error) {
	for {
		p.mu.Lock()
		sent := p.dialect
		p.mu.Unlock()

		got := &answer{progress: progress}
		err := p.client.Post(ctx, sent.encode(p.target, request), got.read)
		failure, refused := errors.AsType[*remote.Failure](err)
		if !refused || got.size > 0 {
			return got, err
		}
		part := sent.blame(failure, request)
		if part == 0 {
			return got, err
		}

		p.mu.Lock()
		news := p.dialect.refused&part == 0
		p.dialect.refused |= part
		p.mu.Unlock()

		reason := p.client.Quote(failure.Message)
		p.client.Log().Info("the server refused part of the request; going on without it", "reason", reason)
		switch {
		case news && part == thinkingWithTools:
			progress(model.Progress{Warning: fmt.Sprintf("%s cannot both think and call tools through this API, so thinking is off (%s)", p.target.Name(), reason)})
		case news && part == effortPart(request.Thinking):
			progress(model.Progress{Warning: fmt.Sprintf("%s does not take thinking level %s, so its own default applies (%s)",
				p.target.Name(), request.Thinking, reason)})
		}
	}
}

// warnOfCut notices a server that drops the start of a long prompt without saying so.
func (p *Provider) warnOfCut(request model.Request, read int, progress func(model.Progress)) {
	// The estimate is rough, and no server's window is under half of this.
	const smallest = 4096
	sent := request.EstimateTokens()
	for i := range request.Messages { // what an image counts for differs too much between servers
		sent -= model.Message{Images: request.Messages[i].Images}.EstimateTokens()
	}
	if read == 0 || sent < smallest || read > sent/2 || p.warnedOfCut.Swap(true) {
		return
	}
	const setting = "OLLAMA_CONTEXT_LENGTH or num_ctx for Ollama, --ctx-size for llama.cpp, Context Length in LM Studio"
	progress(model.Progress{Warning: fmt.Sprintf(
		"%s read %d tokens of about %d, so it seems to be cutting the conversation; raise the server's context setting (%s)",
		p.target.Name(), read, sent, setting)})
}
