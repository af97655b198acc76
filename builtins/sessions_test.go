package builtins_test

import (
	"fmt"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/conversation"
	"chi/engine/event"
	"chi/engine/model/modeltest"
	"chi/engine/store"
)

func TestEachSessionsGrantReachesWhatItSays(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{Config: patient, Bundles: []Files{
		evaluator("none", ""), evaluator("own", "permissions: {sessions: true}"), evaluator("all", "permissions: {sessions: all}"),
	}})
	other, err := conversation.Create(home.Registry.Dirs, home.Registry.Project, store.Lineage{}, home.Registry.Now())
	must(t, err)
	must(t, other.Log.Close())
	s := home.Open()
	s.Turn("hello")
	forks := map[string]string{}
	for _, name := range []string{"own", "all"} {
		forks[name] = strings.Trim(s.Command("/"+name+` return ctx.sessions.fork({title: "by `+name+`"})`).Text, `"`)
	}
	const refused = `"PermissionError"`
	attempt := func(bundle, call, want string) {
		t.Helper()
		expect(t, s, "/"+bundle+" return ctx.sessions."+call+".catch((e) => e.name)", want)
	}
	read := func(id string) string { return fmt.Sprintf("read(%q).then((all) => all.length)", id) }
	const titles = "children().then((all) => all.map((child) => child.title))"

	for _, call := range []string{"fork()", "send(ctx.sessionId, 'x')", read(s.ID()), titles} {
		attempt("none", call, refused)
	}
	for _, id := range []string{other.Log.ID, forks["all"], "no-such-session"} {
		attempt("own", read(id), refused)
		attempt("own", fmt.Sprintf("send(%q, 'x')", id), refused)
	}
	attempt("own", read(s.ID()), "2")
	attempt("own", read(forks["own"][:8]), "2")
	attempt("own", titles, `["by own"]`)
	attempt("all", read(other.Log.ID), "0")
	attempt("all", read("no-such-session"), `"Error"`)
	attempt("all", titles, `["by own","by all"]`)
	attempt("own", `fork({messages: [{role: "system", content: "x"}]})`, `"TypeError"`)
	attempt("own", `fork({messages: [{role: "assistant", toolCalls: [{id: "a", name: "read"}]}]})`, `"TypeError"`)
}

func TestWhatABundleSendsIsNeverACommand(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{evaluator("b", "permissions: {sessions: true}")}})
	wantText(t, s.Command(`/b await ctx.sessions.send(ctx.sessionId, " ")`).Error, "the message is empty")
	wantText(t, s.Command(`/b for (;;) await ctx.sessions.send(ctx.sessionId, "/thinking high")`).Error, "32 messages with no word from the user")
	s.Drain(t.Context())
	if start := Last[event.TurnStart](s); start.Origin != event.FromPlugin || start.Bundle != "b" || lastRequest(s).ReasoningEffort != "" {
		t.Errorf("the turn began with %+v", start)
	}
	wantText(t, lastRequest(s).Last().Content, `<bundle-message from="b">`, "/thinking high")
}

func TestABundleKnowsWhatKindOfSessionItIsIn(t *testing.T) {
	t.Parallel()
	tell := Plugin("b", "", `chi.on("session_start", (_, ctx) => ctx.notify("scratch " + ctx.scratch + ", delegate " + ctx.delegate))`)
	for _, scratch := range []bool{false, true} {
		s := Start(t, Setup{Config: patient, Bundles: []Files{tell}, Adjust: func(o *engine.Options) { o.Lineage.Scratch = scratch }})
		s.Call("delegate", `{"task":"x"}`)
		if want := fmt.Sprintf("b: scratch %t, delegate false\nb: scratch %[1]t, delegate true", scratch); s.Notices() != want {
			t.Errorf("got %q, want %q", s.Notices(), want)
		}
		s.Close()
		if left, _ := store.List(s.Services.Dirs.Sessions()); (len(left) == 0) != scratch {
			t.Errorf("scratch is %t, and these are left: %+v", scratch, left)
		}
	}
}

func TestASideQuestionDuringATurnIsKeptAsAForkThatResumes(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Shipped: []string{"btw"}})
	s.Script(modeltest.Call("execute", `{"command":"sleep 600"}`), modeltest.Say("Because it sleeps."))
	ended := make(chan event.Status)
	go func() { ended <- s.Run(t.Context(), "take your time") }()
	Await(s, func(event.ToolStart) bool { return true })

	must(t, s.Send(store.Input{ID: "aside", Text: "/btw why so slow?", Origin: event.FromUser}))
	card := Await(s, func(card event.Card) bool { return card.Body == "Because it sleeps." })
	wantText(t, s.Command(card.Actions[0].Command).Text, "Kept as session")
	s.Cancel()
	if status := <-ended; status != event.Interrupted || len(s.Services.Conversation.Messages()) != 3 {
		t.Errorf("the turn ended %s, with %+v", status, s.Services.Conversation.Messages())
	}

	s.Resume(s.Services.Conversation.Children()[0].ID).Turn("go on")
	var said []string
	for _, message := range lastRequest(s).Messages[1:] {
		said = append(said, message.Content)
	}
	if got := strings.Join(said, "|"); got != "take your time|why so slow?|Because it sleeps.|go on" {
		t.Errorf("the fork holds %s", got)
	}
}

func TestASideQuestionThatIsKeptAfterACompactionHoldsNothingLater(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Shipped: []string{"btw"}})
	long := strings.Repeat("word ", 1000)
	s.Turn("first", modeltest.Say(long))
	s.Turn("second", modeltest.Say(long))
	s.Script(modeltest.Say("An aside."))
	s.Command("/btw why?")
	s.Script(modeltest.Say("The summary."))
	s.Command("/compact")
	s.Turn("later", modeltest.Say("Later."))
	wantText(t, s.Command("/btw-keep").Text, "Kept as session")

	kept := fmt.Sprint(s.Resume(s.Services.Conversation.Children()[0].ID).Services.Conversation.Messages())
	if wantText(t, kept, "The summary.", "An aside."); strings.Contains(kept, "Later.") {
		t.Errorf("the fork holds %s", kept)
	}
}
