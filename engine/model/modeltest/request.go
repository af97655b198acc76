package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Request is what a client sent, in the shape of Chat Completions. From the
// Messages API, the system prompt, each tool result and each text block of a
// user's message become messages of their own.
type Request struct {
	Model           string    `json:"model"`
	Messages        []Message `json:"messages"`
	Tools           []Tool    `json:"tools"`
	ToolChoice      string    `json:"tool_choice"`
	ReasoningEffort string    `json:"reasoning_effort"`
	MaxTokens       int       `json:"max_tokens"`
	StreamOptions   struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// API is openai, responses or anthropic.
	API string `json:"-"`
	// Thinking is the type of thinking asked of the Messages API, such as adaptive.
	Thinking string `json:"-"`

	// CacheKey is the Responses API's prompt_cache_key.
	CacheKey string `json:"-"`

	Body       []byte      `json:"-"`
	Header     http.Header `json:"-"`
	RemoteAddr string      `json:"-"`

	prefix string // what a signature in the answer is bound to
	// The Responses API sends reasoning only in the forms that were asked for.
	summarises, encrypts bool
}

// A Message is an entry of a request, the system prompt included.
type Message struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCalls  []Tool `json:"tool_calls"`
	ToolCallID string `json:"tool_call_id"`
	// Thinking is the reasoning that was sent back.
	Thinking string `json:"reasoning_content"`
	// Images are never on a tool message in Chat Completions. See [Request.Images].
	Images []Image `json:"-"`
	// Marked is true if Chat Completions was asked to cache up to the message.
	Marked bool `json:"-"`
}

// A Tool is a function that a request offers, or a message's call of one.
type Tool struct {
	ID       string `json:"id"` // of a call
	Type     string `json:"type"`
	Function `json:"function"`
	Extra    struct {
		Google struct {
			Signature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

// A Function has Description and Parameters if offered, and Arguments if called.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Arguments   string          `json:"arguments"`
}

// System returns the system prompt, or "".
func (r Request) System() string {
	if r.Messages[0].Role != "system" {
		return ""
	}
	return r.Messages[0].Content
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// ToolNames lists the tools on offer, in order.
func (r Request) ToolNames() []string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Images lists the images of all messages, in order.
func (r Request) Images() []Image {
	var images []Image
	for _, message := range r.Messages {
		images = append(images, message.Images...)
	}
	return images
}

// Extends reports whether r is earlier, byte for byte but for cache markers,
// with messages added. The Messages API may get them as blocks of its last message.
func (r Request) Extends(earlier Request) bool {
	if r.API == messagesAPI {
		start, open := bytes.CutSuffix(unmarked(earlier.Body), []byte("]}]}"))
		rest, same := bytes.CutPrefix(unmarked(r.Body), start)
		return open && same && (bytes.HasPrefix(rest, []byte(`,{"type"`)) || bytes.HasPrefix(rest, []byte(`]},{"role"`)))
	}
	start, open := bytes.CutSuffix(earlier.Body, []byte("]}"))
	return open && bytes.HasPrefix(r.Body, start) && bytes.HasPrefix(r.Body[len(start):], []byte(`,{"`))
}

// A decoder reads only what a request adds to the one before, so that a
// benchmark measures the client and not this server.
type decoder struct {
	mu   sync.Mutex
	last Request
}

func (d *decoder) decode(body []byte) (Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	request, fresh := Request{API: "openai", Body: body}, body
	var known []Message
	if request.Extends(d.last) {
		request, known = d.last, d.last.Messages
		request.Body, request.Messages = body, nil
		fresh = slices.Concat([]byte(`{"messages":[`), body[len(d.last.Body)-1:])
	}
	if !utf8.Valid(fresh) {
		return request, errors.New("the body is not UTF-8")
	}
	if err := json.Unmarshal(fresh, &request); err != nil {
		return request, fmt.Errorf("the body is not a valid request: %w", err)
	}
	request.Messages = slices.Concat(known, request.Messages)
	if err := request.check(); err != nil {
		return request, err
	}
	d.last = request
	return request, nil
}

func (r Request) check() error {
	if r.Model == "" || len(r.Messages) == 0 || r.Tools != nil && len(r.Tools) == 0 {
		return errors.New("model, messages and any list of tools must not be empty")
	}
	if r.ToolChoice != "" && r.Tools == nil {
		return errors.New("tool_choice is only allowed with tools")
	}
	names := r.ToolNames()
	for i, tool := range r.Tools {
		if !tool.isLegal() || slices.Contains(names[:i], tool.Name) || !bytes.HasPrefix(tool.Parameters, []byte("{")) {
			return fmt.Errorf("tools[%d]: %q must be a function with a unique, legal name and an object of parameters", i, tool.Name)
		}
	}
	answered := make(map[string]bool, len(r.Messages)/2)
	waiting := 0
	for i, message := range r.Messages {
		if message.Role != "tool" && waiting > 0 {
			return fmt.Errorf("messages[%d]: a tool call before it has no result", i)
		}
		if err := message.check(i, answered); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		if waiting += len(message.ToolCalls); message.Role == "tool" {
			waiting--
		}
	}
	if waiting > 0 {
		return errors.New("a tool call at the end has no result")
	}
	return nil
}

// check also records in answered each call that the message makes or answers.
func (m Message) check(position int, answered map[string]bool) error {
	switch done, called := answered[m.ToolCallID]; {
	case !slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role):
		return fmt.Errorf("unknown role %q", m.Role)
	case m.Role == "system" && position > 0:
		return errors.New("a system message must come first, and only once")
	case m.Role != "assistant" && m.ToolCalls != nil:
		return errors.New("only an assistant makes tool calls")
	case m.Role == "tool" && (!called || done):
		return fmt.Errorf("the result for %q answers no open call", m.ToolCallID)
	case m.Role == "tool":
		answered[m.ToolCallID] = true
	}
	for _, call := range m.ToolCalls {
		switch _, taken := answered[call.ID]; {
		case call.ID == "" || taken:
			return fmt.Errorf("the call id %q is empty or used twice", call.ID)
		case !call.isLegal():
			return fmt.Errorf("%q is not a function with a legal name", call.Name)
		case !json.Valid([]byte(call.Arguments)):
			return fmt.Errorf("the arguments of %q are not valid JSON", call.ID)
		}
		answered[call.ID] = false
	}
	return nil
}

func (t Tool) isLegal() bool {
	return t.Type == "function" && len(t.Name) <= 64 && isWord(t.Name)
}

func isWord(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}
