package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"chi/engine/model"
	"chi/engine/store"
)

// resumeMemory resumes a long log whose conversation was compacted every 400 messages.
func resumeMemory(b *bench) error {
	id, err := b.storeSession(0)
	if err != nil {
		return err
	}
	log, _, err := store.Open(b.path("home/.local/state/chi/sessions"), id)
	if err != nil {
		return err
	}
	add := func(message model.Message, compaction *store.Compaction) {
		message.ID = store.NewID()
		err = cmp.Or(err, log.Append(store.Entry{Time: time.Now().UTC(), Message: &message, Compaction: compaction}))
	}
	result := strings.Repeat("\tif err := parse(\"a line\"); err != nil {\n", 220)
	for step := range 20_000 {
		call := model.Call{ID: fmt.Sprint("call_", step), Name: "read", Args: json.RawMessage(`{"path":"parser/parse.go"}`)}
		add(model.Message{Role: model.Assistant, Kind: model.Answer, Calls: []model.Call{call}}, nil)
		add(model.Message{Role: model.Tool, Kind: model.Result, CallID: call.ID, Text: result}, nil)
		if step%200 == 199 {
			add(model.Message{Role: model.User, Kind: model.Summary, Text: "The parser wants a quote."}, &store.Compaction{Kept: 40})
		}
	}
	name := fmt.Sprintf("resuming a compacted log of %d MiB: peak RSS", log.Size()>>20)
	if err = errors.Join(err, log.Close()); err != nil {
		return err
	}
	b.server.play(sayDone)
	return b.report(figure{name, "MiB", 100}, median(3, b.peakRSS("--resume", id, "-p", "go on")))
}
