package engine_test

import (
	"slices"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/store"
	"chi/engine/tool"
)

func delegating(task string) modeltest.Reply {
	return modeltest.Call("delegate", `{"task":"`+task+`"}`)
}

func TestADelegateStartsAfreshAndItsCostIsItsParents(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	s.Turn("the parent's own words", delegating("/compact").Cost(1), delegating("deeper").Cost(2),
		modeltest.Say("from the grandchild").Cost(4), modeltest.Say("from the child").Cost(8), modeltest.Say("Done.").Cost(16))
	wantCall(t, Last[event.ToolEnd](s), tool.OK, "from the child")

	requests := s.Server.Requests()
	if child := requests[1]; len(child.Messages) != 2 || child.Last().Content != "/compact" {
		t.Errorf("the child was sent %s", child.Body)
	}
	if slices.Contains(requests[2].ToolNames(), "delegate") {
		t.Error("a delegate at the greatest depth may delegate")
	}
	s = reopen(s)
	if cost, children := *s.Services.Model.Spent().Cost, s.Services.Conversation.Children(); cost != 31 || len(children) != 1 || children[0].Kind != store.Delegate || children[0].Live {
		t.Errorf("the cost is %v, and the children are %+v", cost, children)
	}
}

func TestDelegatesAreLimited(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: "delegate: {max_children: 1, max_depth: 1}\n"})
	for range 2 { // the number is for each turn
		s.Turn("go", delegating("a").Call("delegate", `{"task":"b"}`), delegating("deeper"), modeltest.Say("{a}"))
		ends := All[event.ToolEnd](s)
		wantCall(t, ends[len(ends)-2], tool.OK, "{a}")
		wantCall(t, ends[len(ends)-1], tool.Failed, "which is the limit")
	}
	wantParts(t, s.Server.Requests()[2].Last().Content, `no tool named "delegate"`)
	wantOffered(t, Start(t, Setup{Config: "delegate: {max_children: 0}\n"}), map[string]bool{"delegate": false, "read": true})
}

func TestTheCapThatTheUserSetHoldsInADelegate(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Shipped: []string{"cost-cap"}, Config: unhurried})
	s.Command("/cap 1")
	end := s.Turn("go", delegating("spend").Cost(0.6), modeltest.Call("read", `{"path":"."}`).Cost(0.6))
	wantCall(t, Last[event.ToolEnd](s), tool.Failed, "did not finish", "$1.20 spent, and the cap is $1.00")
	if end.Status != event.Stopped || len(s.Server.Requests()) != 2 {
		t.Errorf("after %d requests the turn ended with %+v", len(s.Server.Requests()), end.Result)
	}
}

func TestADelegatesApprovalsGoToItsParentsUser(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{
		Config: "guardrails: {rules: [{id: notes, command: '^echo', verdict: ask, reason: takes a note}]}\n",
		Answer: func(event.Question) event.Answer { return event.Answer{Selected: []int{1}} }, // for the session
	})
	note := modeltest.Call("execute", `{"command":"echo noted"}`)
	s.Turn("go", delegating("note"), note, modeltest.Say("I did."), note)
	if asked := All[event.Question](s); len(asked) != 1 || asked[0].Delegate != s.Services.Conversation.Children()[0].ID {
		t.Errorf("the questions were %+v", asked)
	}
	wantParts(t, s.Server.Requests()[2].Last().Content, "noted")
	wantCall(t, Last[event.ToolEnd](s), tool.OK, "noted")
}

func TestCancellingATurnEndsItsDelegates(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{})
	hang := modeltest.Hang()
	go func() {
		<-hang.Reached()
		s.Cancel()
	}()
	if end := s.Turn("go", delegating("a"), delegating("b"), hang); end.Status != event.Interrupted {
		t.Errorf("the turn ended with %+v", end.Result)
	}
	wantCall(t, Last[event.ToolEnd](s), tool.Interrupted)
	sessions, _ := store.List(s.Services.Dirs.Sessions())
	if live := slices.DeleteFunc(sessions, func(each store.Summary) bool { return !each.Live }); len(live) != 1 {
		t.Errorf("still live: %+v", live)
	}
	if end := s.Turn("again"); !strings.Contains(end.Answer, "done") {
		t.Errorf("the next turn ended with %+v", end.Result)
	}
}

func TestAnInterruptedDelegateSaysWhatItChanged(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Project: Files{"old": "one\n"}})
	hang := modeltest.Hang()
	go func() {
		<-hang.Reached()
		s.Cancel()
	}()
	s.Turn("go", modeltest.Call("write", `{"path":"parents","content":"x"}`), delegating("a"),
		modeltest.Call("write", `{"path":"new","content":"x\n"}`).Call("execute", `{"command":"echo two >>old"}`), hang)
	end := Last[event.ToolEnd](s)
	wantCall(t, end, tool.Interrupted, s.Services.Conversation.Children()[0].ID, "- new: added, +1 -0", "- old: modified, +1 -0")
	if strings.Contains(end.Result, "parents") || strings.Contains(end.Result, "Not all") {
		t.Error(end.Result)
	}
}
