package main

import (
	"errors"
	"fmt"
	"time"

	"chi/engine/model"
	"chi/engine/store"
)

// resumeMemory resumes a long log whose conversation a compaction has made short.
func resumeMemory(b *bench) error {
	id, err := b.storeSession(400_000)
	if err != nil {
		return err
	}
	log, _, err := store.Open(b.path("home/.local/state/chi/sessions"), id)
	if err != nil {
		return err
	}
	summary := model.Message{ID: store.NewID(), Role: model.User, Kind: model.Summary, Text: "The parser wants a quote."}
	err = log.Append(store.Entry{Time: time.Now().UTC(), Message: &summary, Compaction: &store.Compaction{Kept: 40}})
	name := fmt.Sprintf("resuming a compacted log of %d MiB: peak RSS", log.Size()>>20)
	if err = errors.Join(err, log.Close()); err != nil {
		return err
	}
	b.server.play(sayDone)
	return b.report(figure{name, "MiB", 100}, median(3, b.peakRSS("--resume", id, "-p", "go on")))
}
