package hook

import "chi/engine/event"

// Question tells that a question has begun to wait for the user. A handler cannot answer it.
type Question struct {
	// Approval is true if it asks whether a tool call may run.
	Approval bool `json:"approval"`
	// Bundle is the one that asks, or nil for chi.
	Bundle   *string  `json:"bundle"`
	Options  []string `json:"options"`
	Question string   `json:"question"`
}

// QuestionOf returns asked as handlers get it.
func QuestionOf(asked event.Question) Question {
	question := Question{Approval: asked.Approval != nil, Options: append([]string{}, asked.Options...), Question: asked.Text}
	if asked.Bundle != "" {
		question.Bundle = &asked.Bundle
	}
	return question
}

// Spec implements Event.
func (Question) Spec() Spec { return Spec{Name: "question", Alone: true} }
