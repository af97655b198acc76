package compact_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"chi/engine/compact"
	"chi/engine/model"
)

func steps(count, resultBytes int) []model.Message {
	messages := []model.Message{{Role: model.User, Text: "the first wish"}}
	for i := range count {
		result := model.Message{Role: model.Tool, Text: strings.Repeat("é", resultBytes/2)}
		messages = append(messages, model.Message{Role: model.Assistant, Text: fmt.Sprint("step ", i), Calls: make([]model.Call, 2)}, result, result)
	}
	return messages
}

func say(text string, ending model.Ending) model.Reply {
	return model.Reply{Message: model.Message{Text: text}, Ending: ending}
}

func TestSplitPartsNoPair(t *testing.T) {
	t.Parallel()
	messages := steps(5, 40)
	for keep := range 200 {
		kept := messages[compact.Split(messages, keep):]
		if len(kept) > 0 && kept[0].Role == model.Tool || (model.Request{Messages: kept}).EstimateTokens() > keep {
			t.Fatalf("%d tokens keep %+v", keep, kept)
		}
	}
	if split := compact.Split(messages, 200); split != 0 {
		t.Errorf("all fits, yet the split is at %d", split)
	}
}

func TestALongTranscriptTakesFewRequests(t *testing.T) {
	t.Parallel()
	for _, window := range []int{1 << 20, 5000} { // the second is less than was stated
		var sent []string
		summary, err := compact.Summariser{Tokens: 4000, Focus: "the schema", Ask: func(_ context.Context, request model.Request) (model.Reply, error) {
			text := request.Messages[0].Text
			if len(text) > window {
				return model.Reply{}, model.ErrOverflow
			}
			sent = append(sent, text)
			return say(fmt.Sprint("summary ", len(sent)), model.Whole), nil
		}}.Summarise(t.Context(), steps(500, 3000))
		if err != nil || summary != "summary 6" {
			t.Fatalf("got %q, %v", summary, err)
		}
		if !strings.Contains(sent[0], "the first wish") || !strings.Contains(sent[5], "summary 5") ||
			!strings.Contains(sent[5], "the schema") || !strings.Contains(sent[4]+sent[5], "step 499") {
			t.Errorf("the start, the end, the focus or the summary so far is missing: %q", sent)
		}
	}
}

func TestASummaryThatCannotBeHad(t *testing.T) {
	t.Parallel()
	for want, failure := range map[string]error{"does not fit": model.ErrOverflow, "is empty": nil} {
		ask := func(context.Context, model.Request) (model.Reply, error) { return say(" ", model.Whole), failure }
		if _, err := (compact.Summariser{Ask: ask, Tokens: 4000}).Summarise(t.Context(), steps(50, 3000)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestASummaryThatWasCutIsNeverUsed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		replies []model.Reply
		want    string
	}{
		"cut once":     {[]model.Reply{say("half", model.OutputLimit), say("whole", model.Whole)}, "whole"},
		"too long":     {[]model.Reply{say(strings.Repeat("x", 9000), model.Whole), say("whole", model.Whole)}, "whole"},
		"always cut":   {[]model.Reply{say("", model.OutputLimit), say("half", model.WindowFull), say("half", model.OutputLimit)}, ""},
		"filtered":     {[]model.Reply{say("half", model.Filtered)}, ""},
		"server fault": {[]model.Reply{say("half", model.ServerFault)}, ""},
	} {
		asked := 0
		summary, err := compact.Summariser{Tokens: 4000, Ask: func(_ context.Context, request model.Request) (model.Reply, error) {
			if strings.Contains(request.Messages[0].Text, "Use at most") != (asked > 0) {
				t.Errorf("%s: request %d is %s", name, asked, request.Messages[0].Text)
			}
			asked++
			return test.replies[asked-1], nil
		}}.Summarise(t.Context(), steps(2, 100))
		if summary != test.want || (err == nil) != (test.want != "") || asked != len(test.replies) {
			t.Errorf("%s: got %q, %v, after %d requests", name, summary, err, asked)
		}
	}
}

func TestLongMessagesAreSeenWholeWhereThereIsRoom(t *testing.T) {
	t.Parallel()
	long := func(letter string) string { return strings.Repeat(letter, 30_000) }
	messages := []model.Message{{Role: model.User, Kind: model.Summary, Text: long("¹")}, {Role: model.User, Text: long("²")}, {Role: model.Tool, Text: long("³")}}
	for tokens, whole := range map[int]string{64_000: "¹²³", 8000: "¹²"} {
		var sent strings.Builder
		_, err := compact.Summariser{Tokens: tokens, Ask: func(_ context.Context, request model.Request) (model.Reply, error) {
			sent.WriteString(request.Messages[0].Text)
			return say("the gist", model.Whole), nil
		}}.Summarise(t.Context(), messages)
		for _, letter := range "¹²³" {
			if count := strings.Count(sent.String(), string(letter)); err != nil || (count == 30_000) != strings.ContainsRune(whole, letter) {
				t.Errorf("in parts of %d tokens, %d of %c were sent: %v", tokens, count, letter, err)
			}
		}
	}
}
