package builtins_test

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine/command"
	"chi/engine/event"
	socket "chi/engine/link"
	"chi/engine/tool"
)

func attach(t *testing.T, s *Session) *socket.Client {
	t.Helper()
	client, err := socket.Dial(t.Context(), s.Services.Dirs.Sessions(), s.ID())
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestWidgets(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("js", "")}, Config: patient})
	expect(t, s, `/js ctx.widget("a", "\x1b[2Jone"); ctx.widget("a", "one"); ctx.widget("b", "two"); ctx.widget("b"); ctx.widget("never")`, "")
	wantEvents(t, s, event.Widget{Bundle: "js", ID: "a", Markdown: "one"}, event.Widget{Bundle: "js", ID: "b", Markdown: "two"}, event.Widget{Bundle: "js", ID: "b"})
	if !slices.Contains(attach(t, s).Snapshot, event.Event(event.Widget{Bundle: "js", ID: "a", Markdown: "one"})) {
		t.Error("a client that attaches is not shown the widget")
	}

	s.Command(`/js for (let i = 1; i <= 1000; i++) ctx.widget("a", "step " + i)`)
	Await(s, func(w event.Widget) bool { return w.Markdown == "step 1000" })
	s.Command(`/js for (let i = 0; i < 8; i++) ctx.widget("w" + i, "x")`)
	s.AwaitNotice("8 widgets at most")
	s.Command("/js-crash")
	Await(s, func(w event.Widget) bool { return w.ID == "a" && w.Markdown == "" })
}

func TestAReloadKeepsTheWidgetThatItSetsAgain(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{Plugin("b", "", `chi.on("session_start", ({reason}, ctx) => {
		ctx.widget("again", "x");
		if (reason === "new") ctx.widget("once", "x");
	})`)}})
	s.Probe().Bundles.Restart(t.Context())
	Await(s, func(w event.Widget) bool { return w.ID == "once" && w.Markdown == "" })
	if !slices.Contains(attach(t, s).Snapshot, event.Event(event.Widget{Bundle: "b", ID: "again", Markdown: "x"})) {
		t.Error("the old VM took the new one's widget with it")
	}
}

func TestDraftsAndAttentionAreNotReplayed(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("js", "")}, Config: patient})
	expect(t, s, `/js ctx.draft("Fix\nit"); ctx.draft("/js 1"); ctx.notify("done", {attention: true})`, "")
	wantEvents(t, s, event.Draft{Bundle: "js", Text: "Fix\nit"}, event.Draft{Bundle: "js", Text: "/js 1"})
	wantEvents(t, s, event.Notice{Bundle: "js", Level: event.Info, Text: "done", Attention: true})
	for _, e := range attach(t, s).Snapshot {
		if notice, _ := e.(event.Notice); notice.Attention || e.Type() == "draft" {
			t.Errorf("a client that attaches gets %+v", e)
		}
	}
}

func TestBadArgumentsForTheDisplayAreNamed(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("js", ""), evaluator("other", "")}, Config: patient})
	for call, want := range map[string]string{
		`ctx.widget("# no id")`:                                         "id: want 1 to 64",
		`ctx.widget("a", ["x"])`:                                        "markdown: want a string",
		`ctx.widget("a", "x".repeat(16385))`:                            "markdown: it has 16385 bytes, and the limit is 16384",
		`ctx.draft()`:                                                   "text is missing",
		`ctx.draft("x".repeat(65537))`:                                  "the limit is 65536",
		`ctx.draft("\x1b[m!ls")`:                                        "not a !command",
		`ctx.draft("/other 1")`:                                         "not a !command or another's",
		`ctx.notify("x", {attention: "yes"})`:                           "options.attention: want a boolean",
		`await ctx.ask({question: "?", multi: true})`:                   "question.multi: it needs options",
		`await ctx.ask({question: "?", timeoutMs: 0})`:                  "question.timeoutMs: want a positive",
		`chi.image([1])`:                                                "data: want a Uint8Array",
		`chi.command({name: "c", run() {}, complete: []})`:              "c's complete must be a function",
		`chi.tool({name: "t", description: "", run() {}, summary: ""})`: "t's summary must be a function",
	} {
		failure := s.Command("/js " + call).Error
		if failure == "" {
			failure = Last[event.Notice](s).Text
		}
		wantText(t, failure, "TypeError", want)
	}
	wantEvents[event.Draft](t, s)
}

func TestAskForSeveralAndForAWhile(t *testing.T) {
	t.Parallel()
	var s *Session
	s = Start(t, Setup{Bundles: []Files{evaluator("js", "")}, Config: patient, Answer: func(question event.Question) event.Answer {
		several := event.Answer{Selected: []int{2, 0, 2}}
		switch {
		case question.TimeoutMs > 0:
			<-t.Context().Done()
		case !question.Multi && s.Answer(question.ID, several) != nil:
			return event.Answer{Selected: []int{1}}
		}
		return several
	}})
	s.Command(`/js chi.on("question", async (e, ctx) => ctx.notify(JSON.stringify([e, await ctx.ask({question: "again?"})])))`)
	expect(t, s, `/js return (await ctx.ask({question: "?", options: ["a", "b", "c"], multi: true})).selected`, `["a","c"]`)
	s.AwaitNotice(`[{"approval":false,"bundle":"js","options":["a","b","c"],"question":"?"},null]`)
	expect(t, s, `/js return (await ctx.ask({question: "one", options: ["a", "b", "c"]})).selected`, `["b"]`)
	expect(t, s, `/js return ctx.ask({question: "quick", timeoutMs: 1})`, "null")
	if end := Last[event.QuestionEnd](s); end.Outcome != event.Expired {
		t.Errorf("it ended as %+v", end)
	}
}

func TestCompleteOverTheSocket(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Config: patient, Bundles: []Files{Plugin("b", "", `chi.command({name: "pick", run() {}, async complete(text) {
		if (text === "!") throw chi.error("no list");
		return ["On", {value: "off", description: "two\nlines"}, "o\nld", "auto", ...Array(300).fill("many")];
	}})`)}})
	client := attach(t, s)
	got, err := client.Complete(t.Context(), "pick", "o")
	if want := []command.Completion{{Value: "On"}, {Value: "off", Description: "two lines"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	many, _ := client.Complete(t.Context(), "pick", "")
	none, _ := client.Complete(t.Context(), "compact", "")
	if _, err := client.Complete(t.Context(), "pick", "!"); len(many) != 200 || len(none) != 0 || err == nil {
		t.Errorf("got %d and %d completions, and the error %v", len(many), len(none), err)
	}
}

func TestAToolsSummaryAndImages(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	s := Start(t, Setup{Config: patient, Project: Files{"a.png": picture.String()}, Bundles: []Files{Plugin("b", `permissions: {read: [a.png]}`, `
		chi.tool({name: "shot", description: "", summary: ({title}) => title.toUpperCase(), async run({code}, ctx) {
			return new Function("chi", "png", "return " + code)(chi, chi.image(await ctx.fs.readBytes("a.png")));
		}})`)}})
	end := s.Call("shot", `{"title": "two\nlines", "code": "['Look', png, {n: 1}]"}`)
	if wantText(t, end.Result, "Look\n{\"n\":1}\n[image 1: image/png, 3x2"); end.Summary != "TWO LINES" || len(end.Images) != 1 {
		t.Fatalf("it ended as %+v", end)
	}
	s.Close()
	s = s.Resume(s.ID())
	if messages := s.Services.Conversation.Messages(); !bytes.Equal(messages[2].Images[0].Data, picture.Bytes()) {
		t.Error("the conversation lacks the image")
	}
	if !slices.ContainsFunc(attach(t, s).Snapshot, func(e event.Event) bool { end, _ := e.(event.ToolEnd); return end.Summary == "TWO LINES" }) {
		t.Error("the summary is not shown again")
	}

	if end := s.Call("shot", `{"code": "png"}`); end.Status != tool.OK || !strings.Contains(s.Notices(), "toUpperCase") {
		t.Errorf("after a summary that throws, the call ended as %+v, with the notices %q", end, s.Notices())
	}
	for code, want := range map[string]string{
		"({png})":                       "cannot be part of a JSON value",
		"Array(9).fill(png)":            "the limit is 8",
		"chi.image('a.png')":            "image 1 is not base64",
		"[png, chi.image(btoa('<p>'))]": "image 2 is not a PNG",
	} {
		wantText(t, s.Call("shot", `{"title": "", "code": "`+code+`"}`).Result, "Error: ", want)
	}
}
