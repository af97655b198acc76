package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"
)

// A talk is a conversation with a test server, through any API.
type talk struct {
	*testing.T
	model.Request
	api      string
	kind     string // of host
	retries  []model.Retry
	server   *modeltest.Server
	opened   model.Model
	warnings []string
}

func overEachAPI(t *testing.T, test func(*talk)) {
	t.Helper()
	for _, api := range config.APIs() {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			test(&talk{T: t, api: api, Request: model.Request{System: "Be brief.", Tools: []model.ToolSpec{{Name: "read"}}}})
		})
	}
}

// use makes a new provider, as a resume does.
func (c *talk) use(server *modeltest.Server, id string) {
	c.Helper()
	opened, err := Open("h:"+id, Options{Config: config.Config{Hosts: map[string]config.Host{"h": {API: c.api, Kind: c.kind, URL: server.URL}}}})
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(opened.Close)
	c.server, c.opened = server, opened
}

// reload passes the messages through JSON, as the session log does.
func (c *talk) reload() {
	var log bytes.Buffer
	encoder := json.NewEncoder(&log)
	encoder.SetEscapeHTML(false)
	var loaded []model.Message
	if err := errors.Join(encoder.Encode(c.Messages), json.Unmarshal(log.Bytes(), &loaded)); err != nil {
		c.Fatal(err)
	}
	for i := range loaded {
		loaded[i].Images = c.Messages[i].Images
	}
	c.Messages = loaded
}

func (c *talk) say(text string, images ...model.Image) {
	c.Messages = append(c.Messages, model.Message{ID: fmt.Sprint("u", len(c.Messages)), Role: model.User, Text: text, Images: images})
}

func (c *talk) generate() (model.Reply, error) {
	return c.opened.Generate(c.Context(), c.Request, func(progress model.Progress) {
		if progress.Retry != nil {
			c.retries = append(c.retries, *progress.Retry)
		}
		if progress.Warning != "" {
			c.warnings = append(c.warnings, progress.Warning)
		}
	})
}

// step adds the model's answer and a result for each call, and returns the request that got it.
func (c *talk) step() modeltest.Request {
	c.Helper()
	reply, err := c.generate()
	if err != nil {
		c.Fatal(hint.Text(err))
	}
	c.Messages = append(c.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		c.Messages = append(c.Messages, model.Message{Role: model.Tool, CallID: call.ID, Text: "result"})
	}
	sent := c.server.Requests()
	return sent[len(sent)-1]
}

func always(t *testing.T, reply modeltest.Reply) *modeltest.Server {
	t.Helper()
	return modeltest.StartFunc(t, func(modeltest.Request) modeltest.Reply { return reply })
}

func picture(name string) model.Image {
	return model.Image{MediaType: "image/gif", SHA256: name, Data: []byte("GIF89a" + name)}
}

func imagesIn(request modeltest.Request) string {
	var names []string
	for _, image := range request.Images() {
		names = append(names, strings.TrimPrefix(string(image.Data), "GIF89a"))
	}
	return strings.Join(names, " ")
}

func TestTheLogChangesNoRequest(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		const awkward = "<é> & \u2028"
		c.use(always(c.T, modeltest.Say(awkward).Think(awkward).Call("read", `{ "a": "`+awkward+`\u003c" }`).Call("no such", `{"cut`)), "claude-opus-5-5")
		c.Thinking = "high"
		c.say("bad bytes \xff\xfe")
		first, second := c.step(), c.step()
		c.Messages = c.Messages[:4]
		c.reload()
		c.use(c.server, "claude-opus-5-5")
		if again := c.step(); !bytes.Equal(again.Body, second.Body) || !second.Extends(first) || first.Extends(second) || first.Extends(first) {
			c.Errorf("first, second, and second again:\n%s\n%s\n%s", first.Body, second.Body, again.Body)
		}
		if second.API != c.api || second.System() != c.System || second.ReasoningEffort != "high" || second.Messages[2].Thinking != awkward {
			c.Errorf("request = %s", second.Body)
		}
	})
}

func TestChangeOfModelInAToolLoop(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		server := always(c.T, modeltest.Call("read", "{}").Think("private"))
		c.Thinking = "low"
		c.say("go")
		c.use(server, "m")
		c.step()
		c.api = map[string]string{config.OpenAI: config.Responses, config.Responses: config.Anthropic, config.Anthropic: config.OpenAI}[c.api]
		for _, id := range []string{"m", "other"} {
			if c.use(server, id); bytes.Contains(c.step().Body, []byte("private")) {
				c.Errorf("%s got thoughts that are not its own", id)
			}
		}
	})
}

func TestRequestsAfterCompaction(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		c.use(always(c.T, modeltest.Call("read", "{}")), "m")
		c.say("go")
		c.step()
		first := c.Messages[1].Calls[0].ID
		c.Messages, c.UsedIDs = c.Messages[:1], []string{first}
		if c.step(); c.Messages[1].Calls[0].ID == first {
			c.Errorf("the id %s was used again", first)
		}
		c.Tools = nil
		if sent := c.step(); len(sent.Tools) > 0 && sent.ToolChoice != "none" {
			c.Errorf("a tool may be called: %s", sent.Body)
		}
	})
}

func TestCancellingKeepsTheText(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		c.use(always(c.T, modeltest.Say("half").Call("read", "{}").Hang()), "m")
		c.say("go")
		ctx, cancel := context.WithCancel(c.Context())
		reply, err := c.opened.Generate(ctx, c.Request, func(model.Progress) { cancel() })
		if !errors.Is(err, context.Canceled) || reply.Message.Text != "half" || reply.Message.Calls != nil {
			c.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestImagesArrive(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		c.use(always(c.T, modeltest.Call("read", "{}").Call("read", "{}").Call("read", "{}")), "m")
		c.say("", picture("a"))
		first := c.step()
		c.Messages[2].Images = []model.Image{picture("b"), {MediaType: "image/png", SHA256: "lost"}}
		c.Messages[3].Images, c.Messages[3].IsError = []model.Image{picture("c")}, true
		c.say("and this", picture("d"))
		second, third := c.step(), c.step()
		if imagesIn(second) != "a b c d" || !strings.Contains(second.Messages[3].Content, "has been lost") || !second.Extends(first) || !third.Extends(second) {
			c.Errorf("request = %s", second.Body)
		}
		if len(c.Messages[2].Images) != 2 || c.Messages[2].Text != "result" {
			c.Errorf("the caller's message became %+v", c.Messages[2])
		}
	})
}

func TestARefusedImageBlocksNothing(t *testing.T) {
	t.Parallel()
	for _, refusal := range []modeltest.Reply{
		modeltest.Error(400, "Could not process the input"),
		modeltest.Error(404, "No endpoints found that support image input"),
		modeltest.Error(500, "image input is not supported"),
		modeltest.Error(500, "the runner stopped"),
	} {
		overEachAPI(t, func(c *talk) {
			c.use(modeltest.StartFunc(c.T, func(request modeltest.Request) modeltest.Reply {
				if strings.Contains(imagesIn(request), "bad") {
					return refusal
				}
				return modeltest.Say("ok")
			}), "m")
			c.say("one", picture("old"))
			first := c.step()
			c.say("two", picture("also"), picture("bad"))
			second := c.step()
			if imagesIn(second) != "old also" || !strings.Contains(second.Last().Content, "refused it") || !second.Extends(first) {
				c.Errorf("request = %s", second.Body)
			}

			c.reload()
			c.use(c.server, "m")
			c.say("three", picture("new"))
			before := len(c.server.Requests())
			if third := c.step(); imagesIn(third) != "old also new" || !third.Extends(second) || len(c.server.Requests()) != before+1 || len(c.warnings) != 1 {
				c.Errorf("after a resume: %s, with warnings %q", third.Body, c.warnings)
			}
			if c.use(always(c.T, modeltest.Say("ok")), "other"); imagesIn(c.step()) != "old also bad new" {
				c.Error("another model did not get every image")
			}
		})
	}
}

func TestOldImagesMakeRoom(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		c.use(modeltest.StartFunc(c.T, func(request modeltest.Request) modeltest.Reply {
			if len(request.Images()) > 2 {
				return modeltest.Error(413, "Request exceeds the maximum size")
			}
			return modeltest.Say("ok")
		}), "m")
		var got []string
		for i := range 4 {
			c.say("look", picture(fmt.Sprint(i)))
			got = append(got, imagesIn(c.step()))
		}
		if want := []string{"0", "0 1", "2", "2 3"}; !slices.Equal(got, want) {
			c.Errorf("images = %q, want %q", got, want)
		}
	})
}

func TestImagesAreNotBlamedForOtherFailures(t *testing.T) {
	t.Parallel()
	overEachAPI(t, func(c *talk) {
		c.say("look", picture("a"))
		c.use(modeltest.Start(c.T, modeltest.Error(400, "prompt is too long: 200001 tokens > 200000 maximum")), "m")
		if _, err := c.generate(); !errors.Is(err, model.ErrOverflow) {
			c.Errorf("error = %v", err)
		}
		c.use(always(c.T, modeltest.Error(400, "no")), "m")
		if _, err := c.generate(); err == nil {
			c.Error("a request that is always refused succeeded")
		}
		c.use(modeltest.Start(c.T, modeltest.Error(529, "Overloaded"), modeltest.Error(500, "oops"), modeltest.Say("ok")), "m")
		if got := imagesIn(c.step()); got != "a" || c.warnings != nil {
			c.Errorf("images = %q, warnings = %q", got, c.warnings)
		}
	})
}
