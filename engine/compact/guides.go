package compact

import (
	"slices"
	"strings"

	"chi/engine/model"
	"chi/engine/plain"
)

// maxNamedGuides bounds the guides that a summary only names.
const maxNamedGuides = 20

// Guides returns the instructions that messages have brought, latest first and each
// name once. Text is "" in one that a summary had no room for.
func Guides(messages []model.Message) []model.Guide {
	var guides []model.Guide
	named := map[string]bool{}
	for _, message := range slices.Backward(messages) {
		for _, guide := range message.Guides {
			if guide.Text == "" && message.Kind != model.Summary {
				guide.Text = message.Text
			}
			if !named[guide.Name] {
				named[guide.Name], guides = true, append(guides, guide)
			}
		}
	}
	return guides
}

// carryGuides returns the guides that would be lost with the dropped messages, and the
// texts that state them again. None is cut: those past room bytes are only named.
func carryGuides(dropped, kept []model.Message, room int) (carried []model.Guide, texts []string) {
	staying := Guides(kept)
	var unstated []string
	for _, guide := range Guides(dropped) {
		switch {
		case slices.ContainsFunc(staying, func(other model.Guide) bool { return other.Name == guide.Name }):
		case guide.Text != "" && len(guide.Text) <= room:
			room -= len(guide.Text)
			carried, texts = append(carried, guide), append(texts, plain.Frame("instructions-in-use", guide.Text, "from", guide.Name))
		case len(unstated) < maxNamedGuides:
			carried, unstated = append(carried, model.Guide{Name: guide.Name}), append(unstated, guide.Name)
		}
	}
	if len(unstated) > 0 {
		texts = append(texts, plain.Frame("instructions-in-use", "Read these again if they still bear on the task: "+strings.Join(unstated, ", ")))
	}
	return carried, texts
}
