package model

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestUsagePlus(t *testing.T) {
	t.Parallel()
	exact, unpriced := Usage{Prompt: 10, Completion: 2, Cached: 4, Cost: new(0.5)}, Usage{Prompt: 1}
	for name, test := range map[string]struct{ a, b, want Usage }{
		"both exact":    {exact, exact, Usage{Prompt: 20, Completion: 4, Cached: 8, Cost: new(1.0)}},
		"from nothing":  {Usage{}, exact, exact},
		"one unpriced":  {unpriced, exact, Usage{Prompt: 11, Completion: 2, Cached: 4, Cost: new(0.5), Estimated: true, Unpriced: 1}},
		"both unpriced": {unpriced, unpriced, Usage{Prompt: 2}},
		"one estimated": {Usage{Cost: new(1.0), Estimated: true}, Usage{Cost: new(2.0)}, Usage{Cost: new(3.0), Estimated: true}},
	} {
		for _, got := range []Usage{test.a.Plus(test.b), test.b.Plus(test.a)} {
			if !reflect.DeepEqual(got, test.want) {
				t.Errorf("%s: got %+v, want %+v", name, got, test.want)
			}
		}
	}
}

func TestStoredFormOfAMessage(t *testing.T) {
	t.Parallel()
	const stored = `[{"role":"assistant","text":"hi","thinking":"hm","calls":[{"id":"a","name":"read","args":{},"malformed":"{","replay":{"x":1}}],` +
		`"model":"h:m","replay":{"y":2}},{"role":"tool","text":"no","call_id":"a","is_error":true}]`
	var messages []Message
	if err := json.Unmarshal([]byte(stored), &messages); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(messages); string(again) != stored {
		t.Errorf("stored again as %s", again)
	}
}

func TestAssignIDs(t *testing.T) {
	t.Parallel()
	history := []Message{{Calls: []Call{{ID: "call00003"}}}}
	calls := []Call{{ID: ""}, {ID: "old"}, {ID: "new"}, {ID: "new"}}
	Request{Messages: history, UsedIDs: []string{"old"}}.AssignIDs(calls)
	var got []string
	for _, call := range calls {
		got = append(got, call.ID)
	}
	if want := []string{"call00004", "call00005", "new", "call00006"}; !slices.Equal(got, want) {
		t.Errorf("ids = %v, want %v", got, want)
	}
}

func TestEstimatesCountReasoningOnlyWhenItIsWritten(t *testing.T) {
	t.Parallel()
	forty := strings.Repeat("x", 40)
	message := Message{Text: forty, Thinking: forty, Calls: []Call{{Args: []byte(forty)}}}
	request := Request{System: forty, Tools: []ToolSpec{{Description: forty}}, Messages: []Message{message}}
	if written, read := message.EstimateTokens(), request.EstimateTokens(); written != 30 || read != 40 {
		t.Errorf("message = %d tokens and request = %d, want 30 and 40", written, read)
	}
	if got := (Message{Images: make([]Image, 2)}).EstimateTokens(); got != 2*tokensPerImage {
		t.Errorf("two images = %d tokens", got)
	}
}
