package question

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"chi/cmd/chi/internal/tui/golden"
	"chi/engine/event"
)

func TestRender(t *testing.T) {
	t.Parallel()
	options := []string{"Allow once", "Deny"}
	var lines []string
	for _, q := range []event.Question{
		{Options: options, AllowFreeform: true, Approval: &event.Approval{
			Tool: "execute", Command: "echo safe\r\x1b[2Kgit push\u202e\n  rule    none", Folder: "/shop", Rule: "git-push", Reason: "it pushes", Also: []string{"more"},
		}},
		{Options: options, Delegate: "abc", Approval: &event.Approval{
			Tool: "edit", Folder: "/shop", Rule: "chi-config", Reason: "it is chi's", Protected: true, Diff: "--- a.yml\n+++ a.yml\n@@ -1 +1 @@\n-a\n+b\x1b[8m\n",
		}},
		{Bundle: "quiz", Header: "Colour\x1b]0;x\a", Text: "Which one?", Options: []string{"An option that is far too long for one line of this screen"}},
	} {
		f := New(q, true)
		choices, _ := f.Choices(40, 10, true)
		golden.WantWithin(t, f.Details(40), 40, 20)
		lines = slices.Concat(lines, f.Details(40), choices, f.Outcome(event.QuestionEnd{Answer: event.Answer{Selected: []int{0}}}, 40), []string{""})
	}
	golden.Want(t, "questions", lines)
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		suggest, freeform bool
		typed, pasted     string
		want              *event.Answer
	}{
		{suggest: true, want: &event.Answer{Selected: []int{0}}},
		{suggest: false},
		{typed: "2", want: &event.Answer{Selected: []int{1}}},
		{typed: "12", want: &event.Answer{Selected: []int{1}}},
		{suggest: true, typed: "yes"},
		{suggest: true, typed: "3"},
		{freeform: true, typed: "1 more thing", want: &event.Answer{Freeform: "1 more thing"}},
		{suggest: true, freeform: true, pasted: "1", want: &event.Answer{Freeform: "1"}},
	} {
		f := New(event.Question{Options: []string{"a", "b"}, AllowFreeform: test.freeform}, test.suggest)
		for _, r := range test.typed {
			if _, given := f.Press(tea.KeyPressMsg{Code: r, Text: string(r)}); given {
				t.Errorf("%+v: %c answered", test, r)
			}
		}
		if test.pasted != "" {
			f.Paste(test.pasted)
		}
		if got, given := f.Press(tea.KeyPressMsg{Code: tea.KeyEnter}); given != (test.want != nil) || given && !reflect.DeepEqual(got, *test.want) {
			t.Errorf("%+v: got %+v, %v", test, got, given)
		}
	}
}

func TestSeveralOptionsAreTicked(t *testing.T) {
	t.Parallel()
	now := time.Unix(1, 0)
	f := New(event.Question{Options: []string{"a", "b", "c"}, Multi: true, AllowFreeform: true, Expires: now.Add(2500 * time.Millisecond)}, true)
	space := tea.KeyPressMsg{Code: tea.KeySpace, Text: " "}
	for _, key := range []tea.KeyPressMsg{{Text: "3"}, space, {Text: "2"}, space, space, {Code: tea.KeyUp}, space, {Text: "x"}, space, {Text: "y"}} {
		f.Press(key)
	}
	wait := f.Countdown(now)
	lines, _ := f.Choices(100, 10, true)
	if shown := strings.Join(lines, "\n"); strings.Count(shown, "[x]") != 2 || !strings.Contains(shown, "3s left") || wait != 500*time.Millisecond {
		t.Errorf("until %v from now, it shows:\n%s", wait, shown)
	}
	if answer, _ := f.Press(tea.KeyPressMsg{Code: tea.KeyEnter}); !slices.Equal(answer.Selected, []int{0, 2}) || answer.Freeform != "x y" {
		t.Errorf("the answer is %+v", answer)
	}
}
