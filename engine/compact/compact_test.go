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
		summary, err := compact.Summariser{Tokens: 4000, Focus: "the schema", Ask: func(_ context.Context, request model.Request) (string, error) {
			text := request.Messages[0].Text
			if len(text) > window {
				return "", model.ErrOverflow
			}
			sent = append(sent, text)
			return fmt.Sprint("summary ", len(sent)), nil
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
		ask := func(context.Context, model.Request) (string, error) { return " ", failure }
		if _, err := (compact.Summariser{Ask: ask, Tokens: 4000}).Summarise(t.Context(), steps(50, 3000)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
