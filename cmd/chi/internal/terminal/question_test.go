package terminal

import (
	"slices"
	"testing"

	"chi/engine/event"
)

func TestSeveralNumbersAnswerOnlyAQuestionThatTakesThem(t *testing.T) {
	t.Parallel()
	question := event.Question{Options: []string{"a", "b", "c"}}
	if _, valid := Interpret(question, "1,3"); valid {
		t.Error("a question for one option took two")
	}
	question.Multi = true
	if answer, valid := Interpret(question, "1, 3"); !valid || !slices.Equal(answer.Selected, []int{0, 2}) {
		t.Errorf("got %+v, %v", answer, valid)
	}
	if _, valid := Interpret(question, "1 4"); valid {
		t.Error("it took an option that is not there")
	}
}
