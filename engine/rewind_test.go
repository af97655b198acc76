package engine_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/bundle/bundletest"
	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/link"
	"chi/engine/model/modeltest"
	"chi/engine/source"
	"chi/engine/store"
)

func conversationOf(s *Session) *conversation.Conversation {
	return s.Services.Conversation.(*conversation.Conversation)
}

func loggedEntries(t *testing.T, s *Session, id string) (entries []store.Entry) {
	t.Helper()
	history, err := store.Read(s.Services.Dirs.Sessions(), id)
	bundletest.Must(t, err)
	bundletest.Must(t, history.Each(func(entry store.Entry, _ bool) { entries = append(entries, entry) }))
	return entries
}

// rewindTo goes back to before the prompt with that text.
func rewindTo(t *testing.T, s *Session, text string) event.Rewound {
	t.Helper()
	prompts, err := conversationOf(s).Prompts()
	bundletest.Must(t, err)
	index := slices.IndexFunc(prompts, func(prompt store.Prompt) bool { return prompt.Text == text })
	if index < 0 {
		t.Fatalf("%q is not among %+v", text, prompts)
	}
	rewound, err := conversationOf(s).Rewind(prompts[index].MessageID)
	bundletest.Must(t, err)
	return rewound
}

func promptsIn(events []event.Event) string {
	var prompts []string
	for _, e := range events {
		if start, ok := e.(event.TurnStart); ok {
			prompts = append(prompts, start.Prompt)
		}
	}
	return strings.Join(prompts, " ")
}

func TestARewindCrossesACompactionAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{Project: Files{"a": "text\n"}})
	s := home.Open()
	s.Turn("one", modeltest.Say("first").Usage(5000, 10))
	afterOne, tokens := latestRequest(s), Last[event.State](s).Tokens
	s.Turn("two", modeltest.Call("read", `{"path":"a"}`), modeltest.Say(strings.Repeat("long ", 500)))
	home.Script(modeltest.Say("the gist"))
	s.Command("/compact")
	s.Turn("three")
	afterThree, spent := latestRequest(s), Last[event.State](s).Usage

	if rewound := rewindTo(t, s, "two"); rewound.Prompt != "two" || promptsIn(rewound.Recent) != "one" || Last[event.Rewound](s).ID != rewound.ID {
		t.Errorf("rewound: %+v", rewound)
	}
	if state := Last[event.State](s); state.Tokens != tokens || state.Usage.Prompt != spent.Prompt {
		t.Errorf("the state is %+v, want %d tokens and %+v spent", state, tokens, spent)
	}
	client, err := link.Dial(t.Context(), s.Services.Dirs.Sessions(), s.ID())
	bundletest.Must(t, err)
	if client.Close(); promptsIn(client.Snapshot) != "one" {
		t.Errorf("a new client is shown %s", promptsIn(client.Snapshot))
	}

	s.Close()
	s = home.Resume(s.ID())
	s.Turn("other", modeltest.Call("read", `{"path":"a"}`))
	if sent := latestRequest(s); !sent.Extends(afterOne) || strings.Contains(string(sent.Body), "the gist") || strings.Contains(string(sent.Body), `"two"`) {
		t.Errorf("after the rewind: %s", sent.Body)
	}
	if call := Last[event.ToolEnd](s); call.Index != 2 {
		t.Errorf("the second call has the number %d", call.Index)
	}

	returned, err := conversationOf(s).Return("")
	bundletest.Must(t, err)
	s.Turn("four")
	if sent := latestRequest(s); !sent.Extends(afterThree) || strings.Contains(string(sent.Body), `"other"`) {
		t.Errorf("after the return: %s", sent.Body)
	}
	if _, err := conversationOf(s).Return(""); !errors.Is(err, store.ErrNoRewind) {
		t.Errorf("a second return gave %v", err)
	}
	again, err := conversationOf(s).Return(returned.ID)
	if err != nil || promptsIn(again.Recent) != "one other" {
		t.Errorf("taking the return back gave %s, %v", promptsIn(again.Recent), err)
	}
}

func TestNewsThatWasRewoundIsToldAgainIfItStillMatters(t *testing.T) {
	t.Parallel()
	for _, resumed := range []bool{false, true} {
		home := NewHome(t, Setup{})
		s := home.Open()
		s.Turn("one", modeltest.Call("async_run", gated(t, s, "early", "")))
		s.Turn("two", modeltest.Call("async_run", gated(t, s, "late", "")))
		finishTask(t, s, "early")
		finishTask(t, s, "late")
		s.Close()
		push(t, addToProject(t, home, source.Spec{Name: "brief", Push: true}), "text")
		s = home.Resume(s.ID())
		s.Turn("three")
		wantParts(t, string(latestRequest(s).Body), "early says bye", "late says bye", "brief is attached")

		rewindTo(t, s, "two")
		if resumed {
			s.Close()
			s = home.Resume(s.ID())
		}
		if s.Services.Tasks.Pending().Wake || s.Services.Attached.Pending().Wake {
			t.Error("old news would start a turn")
		}
		s.Turn("other")
		sent := string(latestRequest(s).Body)
		if wantParts(t, sent, "early says bye", "brief is attached"); strings.Contains(sent, "late says bye") {
			t.Errorf("the model hears of a task that it never started: %s", sent)
		}
	}
}

func TestARemovedLogIsReportedAndAForkSavesIt(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{})
	s := home.Open()
	s.Turn("one")
	bundletest.Must(t, os.RemoveAll(s.Services.Dirs.Sessions()))
	wantOK(t, s.Turn("two"))
	s.Turn("three")
	if strings.Count(s.Notices(), "cannot be resumed") != 1 {
		t.Errorf("notices: %s", s.Notices())
	}
	id, err := s.Services.Relatives.Fork("", "", s.Services.Conversation.Messages())
	bundletest.Must(t, err)
	if messages := home.Resume(id).Services.Conversation.Messages(); len(messages) != 6 {
		t.Errorf("the fork has %+v", messages)
	}
}
