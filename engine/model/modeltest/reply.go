package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"chi/engine/plain"
)

// A Reply is one response. Its methods return a changed copy, so they chain:
//
//	Say("Looking.").Call("read", `{"path":"a"}`).Call("read", `{"path":"b"}`).Usage(100, 20)
type Reply struct {
	text, thinking string
	calls          []Function
	finish         string
	tokens         *[2]int
	cost           *float64

	status int // if not 0, body is sent as it is
	body   string
	header map[string]string

	reached chan struct{} // if not nil, the reply hangs
	signal  func()
}

// Say streams text, word by word.
func Say(text string) Reply { return Reply{text: text} }

// Call streams a tool call. Its arguments are sent as given, valid or not.
func Call(name, args string) Reply { return Reply{}.Call(name, args) }

// Status sends body as it is. It says Retry-After: 0, so that retries take no time.
func Status(code int, body string) Reply {
	return Reply{status: code, body: body}.Header("Retry-After", "0")
}

// Error is [Status] with message in the API's error object.
func Error(code int, message string) Reply {
	return Status(code, encode(object{"error": object{"message": message}})).Header("Content-Type", "application/json")
}

// Raw sends stream as it is, as an event stream.
func Raw(stream string) Reply { return Reply{status: http.StatusOK, body: stream} }

// Events sends each of data as an event, and adds nothing: no finish reason, no [DONE].
func Events(data ...string) Reply {
	return Raw("data: " + strings.Join(data, "\n\ndata: ") + "\n\n")
}

// Hang sends nothing until the client leaves. See [Reply.Reached].
func Hang() Reply { return Reply{}.Hang() }

// Call adds a tool call.
func (r Reply) Call(name, args string) Reply {
	r.calls = append(slices.Clip(r.calls), Function{Name: name, Arguments: args})
	return r
}

// Think adds reasoning before the answer.
func (r Reply) Think(text string) Reply {
	r.thinking = text
	return r
}

// Finish sets the finish reason, such as "length". The other APIs get their own word for it.
func (r Reply) Finish(reason string) Reply {
	r.finish = reason
	return r
}

// Usage sets the token counts, which otherwise follow from the sizes.
func (r Reply) Usage(prompt, completion int) Reply {
	r.tokens = &[2]int{prompt, completion}
	return r
}

// Cost reports a cost in USD, as OpenRouter does.
func (r Reply) Cost(usd float64) Reply {
	r.cost = &usd
	return r
}

// Header sets a header of the response.
func (r Reply) Header(name, value string) Reply {
	header := map[string]string{}
	maps.Copy(header, r.header)
	header[name] = value
	r.header = header
	return r
}

// Hang sends the reply's content and then, instead of its end, nothing until the client leaves.
func (r Reply) Hang() Reply {
	reached := make(chan struct{})
	r.reached, r.signal = reached, sync.OnceFunc(func() { close(reached) })
	return r
}

// Reached is closed once the reply hangs.
func (r Reply) Reached() <-chan struct{} { return r.reached }

func (r Reply) serve(w http.ResponseWriter, from *http.Request, request Request) {
	switch {
	case r.status != 0:
	case request.API == messagesAPI:
		r.status, r.body = http.StatusOK, r.streamMessage(request)
	case request.API == responsesAPI:
		r.status, r.body = http.StatusOK, r.streamResponse(request)
	default:
		r.status, r.body = http.StatusOK, r.stream(request)
	}
	if r.status == http.StatusOK {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	for name, value := range r.header {
		w.Header().Set(name, value)
	}
	if r.body != "" || r.reached == nil {
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, r.body)          // the client may have left
		_ = http.NewResponseController(w).Flush() // makes the body chunked, as a real stream is
	}
	if r.reached != nil {
		r.signal()
		<-from.Context().Done()
	}
}

type object = map[string]any

func (r Reply) stream(request Request) string {
	var out strings.Builder
	send := func(rest string) {
		fmt.Fprintf(&out, `data: {"id":"chatcmpl-test","object":"chat.completion.chunk","model":%s,%s}`+"\n\n", encode(request.Model), rest)
	}
	delta := func(fields object) {
		if out.Len() == 0 {
			fields["role"] = "assistant"
		}
		send(`"choices":[{"index":0,"delta":` + encode(fields) + `,"finish_reason":null}]`)
	}
	if r.thinking != "" {
		delta(object{"reasoning_content": r.thinking})
	}
	for word := range strings.SplitAfterSeq(r.text, " ") {
		if word != "" {
			delta(object{"content": word})
		}
	}
	for i, call := range r.calls {
		id, start := callID(request, i), plain.Head(call.Arguments, len(call.Arguments)/2)
		delta(object{"tool_calls": []object{{"index": i, "id": id, "type": "function", "function": object{"name": call.Name, "arguments": start}}}})
		delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": call.Arguments[len(start):]}}}})
	}
	if r.reached != nil {
		return out.String()
	}
	send(`"choices":[{"index":0,"delta":{},"finish_reason":` + encode(r.finishReason()) + `}]`)
	if request.StreamOptions.IncludeUsage {
		tokens := r.tokenCounts(request)
		usage := object{"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": tokens[0] + tokens[1]}
		if r.cost != nil {
			usage["cost"] = r.cost
		}
		send(`"choices":[],"usage":` + encode(usage))
	}
	return out.String() + "data: [DONE]\n\n"
}

func callID(request Request, i int) string {
	return fmt.Sprintf("call_%d_%d", len(request.Messages), i)
}

func (r Reply) finishReason() string {
	if len(r.calls) > 0 {
		return cmp.Or(r.finish, "tool_calls")
	}
	return cmp.Or(r.finish, "stop")
}

func (r Reply) tokenCounts(request Request) *[2]int {
	size := len(r.text) + len(r.thinking)
	for _, call := range r.calls {
		size += len(call.Arguments)
	}
	return cmp.Or(r.tokens, &[2]int{len(request.Body) / 4, size/4 + 1})
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
