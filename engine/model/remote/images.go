package remote

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"chi/engine/model"
)

// What the model reads in an image's place.
const (
	lostNote    = "[an image was here, but its file has been lost]"
	refusedNote = "[an image was here, but the model's server refused it, so you cannot see it]"
)

// withUsableImages puts a note in place of each image that has no data, is
// among hashes, or is listed as refused by a later message of the named model.
// The conversation is the only record, so a resumed session sends what it sent before.
func withUsableImages(messages []model.Message, name string, hashes []string) []model.Message {
	refused := map[string]bool{}
	add := func(hashes []string) {
		for _, hash := range hashes {
			refused[hash] = true
		}
	}
	add(hashes)
	unusable := func(image model.Image) bool { return len(image.Data) == 0 || refused[image.SHA256] }
	cloned := false
	for i := range slices.Backward(messages) {
		if messages[i].Model == name {
			add(messages[i].RefusedImages)
		}
		if !slices.ContainsFunc(messages[i].Images, unusable) {
			continue
		}
		if !cloned {
			messages, cloned = slices.Clone(messages), true
		}
		message := &messages[i]
		for _, image := range message.Images {
			switch {
			case refused[image.SHA256]:
				message.Text = addLine(message.Text, refusedNote)
			case len(image.Data) == 0:
				message.Text = addLine(message.Text, lostNote)
			}
		}
		message.Images = slices.DeleteFunc(slices.Clone(message.Images), unusable)
	}
	return messages
}

func addLine(text, line string) string { return strings.TrimPrefix(text+"\n"+line, "\n") }

// suspects returns the sets of images to try going without, the likeliest
// first. Those that the named model has answered after are innocent, unless the
// request is crowded: then they should make room for the new ones.
func suspects(messages []model.Message, name string, crowded bool) [][]string {
	const mostTriedSingly = 4
	seen, unseen := map[string]bool{}, map[string]bool{}
	for i := range messages {
		if messages[i].Model == name {
			maps.Copy(seen, unseen)
			clear(unseen)
		}
		for _, image := range messages[i].Images {
			unseen[image.SHA256] = true
		}
	}
	old, recent := slices.Sorted(maps.Keys(seen)), slices.Sorted(maps.Keys(unseen))
	maps.Copy(seen, unseen)
	var sets [][]string
	if crowded {
		sets = append(sets, old)
	}
	if len(recent) <= mostTriedSingly {
		sets = slices.AppendSeq(sets, slices.Chunk(recent, 1))
	}
	sets = append(sets, recent, slices.Sorted(maps.Keys(seen)))
	return slices.CompactFunc(slices.DeleteFunc(sets, func(set []string) bool { return len(set) == 0 }), slices.Equal)
}

// imageRefusal returns err's failure if an image could be its cause, or nil. A
// server's own fault counts only if it says so, or once the retries are used up.
func imageRefusal(err error, lastTry bool) *Failure {
	failure, ok := errors.AsType[*Failure](err)
	if !ok || failure.isOutOfCredit() || failure.isGarbledAnswer() || failure.IsOverflow() && !failure.isCrowded() {
		return nil
	}
	switch failure.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return failure
	case http.StatusForbidden, http.StatusNotFound, http.StatusInternalServerError, http.StatusNotImplemented:
		if failure.Mentions("image", "multimodal", "multi-modal") || lastTry && failure.Status == http.StatusInternalServerError {
			return failure
		}
	}
	return nil
}

// isCrowded reports whether the complaint is of a request's bytes or its number of images.
func (f *Failure) isCrowded() bool {
	return f.Status == http.StatusRequestEntityTooLarge || f.Mentions("many-image", "too many images", "too much media", "image(s) may be provided")
}
