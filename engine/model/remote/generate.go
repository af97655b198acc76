package remote

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"chi/engine/model"
)

// An Attempt asks for a reply in one API's terms, through [Client.Post].
// Every image in its request has data.
type Attempt func(ctx context.Context, request model.Request, progress func(model.Progress)) (model.Reply, error)

// Generate is the part of [model.Provider] that is the same for every API: it
// retries, fits the thinking level to the model, leaves out images that the
// server refuses, and completes the reply.
func (c *Client) Generate(ctx context.Context, request model.Request, progress func(model.Progress), attempt Attempt) (model.Reply, error) {
	name := c.target.Name()
	request.MaxTokens = cmp.Or(request.MaxTokens, c.target.Host.Models[c.target.Model].MaxTokens)
	if c.facts.MaxTokens > 0 && c.target.Host.Models[c.target.Model].MaxTokens == 0 {
		request.MaxTokens = min(request.MaxTokens, c.facts.MaxTokens)
	}

	g := generation{client: c, attempt: attempt, progress: progress}
	var reply model.Reply
	err := c.retry(ctx, progress, func(last bool) (err error) {
		if reply, err = g.run(ctx, request, last); err == nil && reply.Ending == model.ServerFault && !last {
			err = ErrCutShort
		}
		if err != nil && ctx.Err() == nil {
			g.text.Reset()
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		return model.Reply{}, err
	} else if err != nil {
		return model.Reply{Message: model.Message{Role: model.Assistant, Model: name, Text: g.text.String()}}, err
	}
	reply.Message.Role, reply.Message.Model = model.Assistant, name
	request.AssignIDs(reply.Message.Calls)
	reply.Usage = c.complete(reply.Usage, request, reply.Message)
	return reply, nil
}

// A generation is one request under way.
type generation struct {
	client   *Client
	attempt  Attempt
	progress func(model.Progress)

	text  strings.Builder // of the answer so far
	began bool            // the user has seen part of it
}

func (g *generation) relay(progress model.Progress) {
	g.text.WriteString(progress.Text)
	g.began = g.began || progress.Text != "" || progress.Thinking != ""
	g.progress(progress)
}

// run makes an attempt and, if images may be why it is refused, more without
// them. Servers word that refusal in many ways, so the proof is a success.
func (g *generation) run(ctx context.Context, request model.Request, last bool) (model.Reply, error) {
	name, history := g.client.target.Name(), request.Messages
	g.began, request.Messages = false, withUsableImages(history, name, nil)
	reply, err := g.ask(ctx, request)
	refusal := imageRefusal(err, last)
	if refusal == nil {
		return reply, err
	}
	for _, hashes := range suspects(request.Messages, name, refusal.isCrowded()) {
		if g.began || imageRefusal(err, last) == nil {
			break
		}
		request.Messages = withUsableImages(history, name, hashes)
		if reply, err = g.ask(ctx, request); err == nil {
			reply.Message.RefusedImages = hashes
			what := "an image"
			if len(hashes) > 1 {
				what = fmt.Sprint(len(hashes), " images")
			}
			g.progress(model.Progress{Warning: fmt.Sprintf("%s refused %s, which the model will not see (%s)",
				name, what, cmp.Or(g.client.Quote(refusal.Message), refusal.Error()))})
		}
	}
	return reply, err
}
