package link

import (
	"encoding/json"
	"fmt"

	"chi/engine/command"
	"chi/engine/event"
	"chi/engine/hint"
	"chi/engine/overview"
	"chi/engine/store"
	"chi/engine/task"
)

// Handlers are what a session does for its clients. The Client's methods say what each does.
type Handlers struct {
	Send       func(store.Input) error
	Answer     func(question int, answer event.Answer) error
	Cancel     func()
	Stop       func()
	Fork       func(title string) (id string, err error)
	Commands   func() []command.Command
	History    func(before int64, limit int) (events []event.Event, earlier int64, err error)
	Tasks      *task.Manager
	Bundles    func() overview.Bundles
	Guardrails func() (overview.Guardrails, error)
	// Left is called when a client has gone.
	Left func()
}

func (h Handlers) reply(r request) frame {
	reply := frame{Reply: r.ID}
	result, err := h.run(r)
	if err == nil && result != nil {
		reply.Result, err = json.Marshal(result)
	}
	reply.Fault = hint.FaultOf(err)
	return reply
}

func (h Handlers) run(r request) (any, error) {
	switch r.Op {
	case opSend:
		return nil, h.Send(r.Input)
	case opAnswer:
		return nil, h.Answer(r.Question, r.Answer)
	case opCancel:
		h.Cancel()
		return nil, nil
	case opStop:
		h.Stop()
		return nil, nil
	case opFork:
		return h.Fork(r.Name)
	case opCommands:
		return h.Commands(), nil
	case opHistory:
		events, earlier, err := h.History(r.Before, r.Limit)
		return Page{events, earlier}, err
	case opTasks:
		return h.Tasks.List(""), nil
	case opTaskOutput:
		_, excerpt, err := h.Tasks.Logs("", r.Name, r.Part)
		return excerpt, err
	case opBundles:
		return h.Bundles(), nil
	case opGuardrails:
		return h.Guardrails()
	}
	return nil, fmt.Errorf("the chi that has this session open does not know %q", r.Op)
}
