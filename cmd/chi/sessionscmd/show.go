package sessionscmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/textview"
	"chi/engine/event"
	"chi/engine/model"
	"chi/engine/plain"
	"chi/engine/store"
	"chi/engine/tool"
)

// Shown is what chi sessions show --json prints.
type Shown struct {
	store.Summary
	Model       string         `json:"model"`
	Usage       model.Usage    `json:"usage"`
	Messages    []shownMessage `json:"messages"`
	BundleCalls []bundleCall   `json:"bundle_calls,omitempty"`
	// Waiting holds the messages that were accepted and have not run.
	Waiting []store.Input `json:"waiting"`
}

type shownMessage struct {
	Time time.Time `json:"time"`
	model.Message
	Origin event.Origin `json:"origin,omitempty"`
	Bundle string       `json:"bundle,omitempty"`
	Status tool.Status  `json:"status,omitempty"`
	// Summary is true if a compaction wrote the message.
	Summary bool `json:"summary,omitempty"`
	// Rewound is true if a rewind has taken the message out of the conversation.
	Rewound bool `json:"rewound,omitempty"`
	// RewrittenBy names the bundles that changed a prompt, whose first text was Said, or the call that a result answers, which ran with Args.
	RewrittenBy []string        `json:"rewritten_by,omitempty"`
	Said        string          `json:"said,omitempty"`
	Args        json.RawMessage `json:"args,omitempty"`
}

// A bundleCall is a tool call that a bundle made.
type bundleCall struct {
	Time time.Time `json:"time"`
	store.BundleCall
	Bundle string          `json:"bundle"`
	Args   json.RawMessage `json:"args"`
	Status tool.Status     `json:"status"`
	// After counts the messages before it.
	After int `json:"after"`
}

func showSession(_ context.Context, w cli.Workspace, operands []string, asJSON bool) error {
	id, err := store.Find(w.Dirs.Sessions(), operands[0])
	if err != nil {
		return err
	}
	history, err := store.Read(w.Dirs.Sessions(), id)
	if err != nil {
		return err
	}
	for _, warning := range history.Warnings {
		w.Warn(errors.New(warning))
	}
	session := Shown{
		Summary: store.Summarise(w.Dirs.Sessions(), id), Model: history.Settings().Model, Usage: history.Usage(),
		Messages: []shownMessage{}, Waiting: append([]store.Input{}, history.Waiting()...),
	}
	err = history.Each(func(entry store.Entry, rewound bool) {
		if entry.Call != nil {
			session.BundleCalls = append(session.BundleCalls, bundleCall{entry.Time, *entry.Call, entry.Bundle, entry.Args, entry.Status, len(session.Messages)})
		}
		if entry.Message == nil {
			return
		}
		shown := shownMessage{
			Time: entry.Time, Message: *entry.Message, Origin: entry.Origin, Bundle: entry.Bundle, Status: entry.Status, Summary: entry.Compaction != nil, Rewound: rewound,
		}
		if entry.RewrittenBy != nil {
			shown.RewrittenBy, shown.Said, shown.Args = entry.RewrittenBy, entry.Said, entry.Args
		}
		session.Messages = append(session.Messages, shown)
	})
	if err != nil {
		return err
	}
	if asJSON {
		return cli.WriteJSON(w.Stdout, session)
	}
	_, err = fmt.Fprint(w.Stdout, session.text())
	return err
}

func (s Shown) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Session: %s (%s)\nFolder:  %s\nModel:   %s\nTokens:  %d prompt, %d completion\nCost:    %s\n",
		plain.Line(s.ID, 64), describeState(s.Summary), plain.Visible(s.Cwd), plain.Visible(s.Model), s.Usage.Prompt, s.Usage.Completion, textview.Cost(s.Usage))
	section := func(heading, body string) {
		fmt.Fprintf(&text, "\n[%s]\n", plain.Line(heading, 200))
		for line := range strings.Lines(strings.TrimRight(plain.Clean(body), "\n") + "\n") {
			text.WriteString("  " + line)
		}
	}
	calls := s.BundleCalls
	callsAfter := func(messages int) {
		for ; len(calls) > 0 && calls[0].After == messages; calls = calls[1:] {
			section("called by "+calls[0].Bundle+", "+string(calls[0].Status), "→ "+calls[0].Name+" "+string(calls[0].Args)+"\n"+calls[0].Result)
		}
	}
	for i, m := range s.Messages {
		callsAfter(i)
		if by := strings.Join(m.RewrittenBy, " and "); m.Args != nil {
			section("the call, as "+by+" rewrote it", string(m.Args))
		} else if by != "" {
			section("the prompt, before "+by+" rewrote it", m.Said)
		}
		body := []string{m.Text}
		for _, image := range m.Images {
			body = append(body, "("+image.MediaType+")")
		}
		for _, call := range m.Calls {
			body = append(body, "→ "+call.Name+" "+string(call.Args))
		}
		section(m.heading(), strings.TrimLeft(strings.Join(body, "\n"), "\n"))
	}
	callsAfter(len(s.Messages))
	for _, input := range s.Waiting {
		section("waiting, from "+string(input.Origin), input.Text)
	}
	return text.String()
}

func (m shownMessage) heading() string {
	heading := cmp.Or(string(m.Origin), string(m.Role)) + " " + m.Bundle + string(m.Status)
	if m.Summary {
		heading = "summary"
	}
	if m.Rewound {
		return strings.TrimSpace(heading) + ", rewound"
	}
	return heading
}
