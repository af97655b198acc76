package transcript

import (
	"slices"
	"time"

	"chi/engine/event"
)

// cardPause is how long a card that the frame has no room for must stay the same before it is printed.
const cardPause = 300 * time.Millisecond

// A heldCard has an ID, and so may yet be replaced. What is printed cannot be taken
// back, so it stays in the frame until the next prompt, or until there is no room.
type heldCard struct {
	event.Card
	// crowded is when it was first found to have no room, or zero.
	crowded time.Time
	// lines are laid out for width.
	lines []string
	width int
}

func (c *heldCard) layOut(width int) []string {
	if c.width != width {
		c.lines, c.width = card(c.Card, width), width
	}
	return c.lines
}

func (t *Transcript) showCard(e event.Card) {
	switch index := slices.IndexFunc(t.cards, func(c *heldCard) bool { return c.ID == e.ID && c.Bundle == e.Bundle }); {
	case e.ID == "":
		t.Block(card(e, t.Width))
	case index >= 0:
		t.cards[index] = &heldCard{Card: e}
	default:
		t.cards = append(t.cards, &heldCard{Card: e})
	}
}

func (t *Transcript) heldCards() (lines []string) {
	for _, c := range t.cards {
		lines = append(append(lines, ""), c.layOut(t.Width)...)
	}
	return lines
}

// fixCards prints the oldest count of the held cards.
func (t *Transcript) fixCards(count int) {
	for _, c := range t.cards[:count] {
		t.Block(c.layOut(t.Width))
	}
	t.cards = slices.Delete(t.cards, 0, count)
}

// Advance prints the oldest cards while they take more than half of the screen. It
// returns how long it is until the next is due, or 0 if none is.
func (t *Transcript) Advance(now time.Time) time.Duration {
	for len(t.cards) > 0 && len(t.heldCards()) > t.Height/2 {
		for _, c := range t.cards {
			if c.crowded.IsZero() {
				c.crowded = now
			}
		}
		if wait := cardPause - now.Sub(t.cards[0].crowded); wait > 0 {
			return wait
		}
		t.fixCards(1)
	}
	return 0
}
