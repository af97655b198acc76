package engine_test

import (
	"slices"
	"testing"

	. "chi/builtins/sessiontest"
)

func TestForkKeepsWhoWroteEachMessage(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	if err := s.Services.Turn.Steer("helpful", "mind the tests"); err != nil {
		t.Fatal(err)
	}
	s.Turn("fix it")
	id, err := s.Services.Relatives.Fork("", "", s.Services.Conversation.Messages())
	if err != nil {
		t.Fatal(err)
	}
	var authors []string
	for _, entry := range loggedEntries(t, s, id) {
		if entry.Origin != "" {
			authors = append(authors, string(entry.Origin)+" "+entry.Bundle)
		}
	}
	if want := []string{"user ", "plugin helpful"}; !slices.Equal(authors, want) {
		t.Errorf("authors = %q, want %q", authors, want)
	}
}
