package sessionscmd

import (
	"cmp"
	"context"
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
	Model    string         `json:"model"`
	Usage    model.Usage    `json:"usage"`
	Messages []shownMessage `json:"messages"`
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
		if entry.Message != nil {
			session.Messages = append(session.Messages, shownMessage{entry.Time, *entry.Message, entry.Origin, entry.Bundle, entry.Status, entry.Compaction != nil, rewound})
		}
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
	for _, m := range s.Messages {
		body := []string{m.Text}
		for _, image := range m.Images {
			body = append(body, "("+image.MediaType+")")
		}
		for _, call := range m.Calls {
			body = append(body, "→ "+call.Name+" "+string(call.Args))
		}
		section(m.heading(), strings.TrimLeft(strings.Join(body, "\n"), "\n"))
	}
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
