package modeltest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRefusesWhatTheAPIRefuses(t *testing.T) {
	t.Parallel()
	const system, user = `{"role":"system","content":"s"}`, `{"role":"user","content":"u"}`
	call := func(id, name, args string) string {
		return `{"role":"assistant","tool_calls":[{"id":"` + id + `","type":"function","function":{"name":"` + name + `","arguments":"` + args + `"}}]}`
	}
	good, result := call("a", "read", "{}"), `{"role":"tool","tool_call_id":"a","content":"r"}`
	body := func(messages ...string) string {
		return `{"model":"m","messages":[` + strings.Join(messages, ",") + `]}`
	}
	for sent, want := range map[string]string{
		body(user, good, result):               "data: [DONE]",
		body():                                 "must not be empty",
		body(system, system):                   "system message",
		body(user, system):                     "system message",
		body(user, result):                     "answers no open call",
		body(user, good):                       "has no result",
		body(user, good, user, result):         "has no result",
		body(user, good, result, result):       "answers no open call",
		body(user, good, result, good, result): "used twice",
		body(user, call("", "read", "{}")):     "is empty",
		body(user, call("a", "a.b", "{}")):     "legal name",
		body(user, call("a", "read", "{")):     "not valid JSON",
		body(user, `{"role":"robot"}`):         "unknown role",
		body(user, `{"role"`):                  "not a valid request",
		`{"model":"m","tools":[{"type":"function","function":{"name":"a b","parameters":{}}}],"messages":[` + user + `]}`: "legal name",
	} {
		// Alone, and then after a request that it may extend.
		handler := Handler(func(Request) Reply { return Say("ok") })
		post := func(body string) *httptest.ResponseRecorder {
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
			return response
		}
		for range 2 {
			got := post(sent)
			if !strings.Contains(got.Body.String(), want) || (got.Code == http.StatusBadRequest) == strings.HasPrefix(want, "data") {
				t.Errorf("%s\ngot %d %s, want %q", sent, got.Code, got.Body, want)
			}
			post(body(user))
		}
	}
}

func TestRefusesWhatTheMessagesAPIRefuses(t *testing.T) {
	t.Parallel()
	const (
		text   = `{"type":"text","text":"t"}`
		marked = `{"type":"text","text":"t","cache_control":{"type":"ephemeral"}}`
		call   = `{"type":"tool_use","id":"a","name":"read","input":{}}`
		result = `{"type":"tool_result","tool_use_id":"a","content":"r"}`
		image  = `{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlh"}}`
	)
	// Each of contents is a message; the roles alternate.
	body := func(contents ...string) string {
		for i, content := range contents {
			contents[i] = `{"role":"` + []string{"user", "assistant"}[i%2] + `","content":[` + content + `]}`
		}
		return `{"model":"m","max_tokens":2000,"tools":[{"name":"read","input_schema":{}}],"messages":[` + strings.Join(contents, ",") + `]}`
	}
	loop := body(text, call, result+","+text)
	changed := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for sent, want := range map[string]string{
		loop:                               "message_stop",
		body(image):                        "message_stop",
		body(result):                       "answers no open call",
		body(text, call, text):             "has no result",
		body(text, call, text+","+result):  "has no result",
		body(text, text):                   "end with a user message",
		body(""):                           "want content",
		body(changed(text, `"t"`, `" "`)):  "more than white space",
		body(changed(image, "gif", "png")): "is not image/png",
		body(changed(image, "R0", "!")):    "valid base64",
		body(strings.Repeat(marked+",", 4) + marked):                               "at most 4",
		body(text, `{"type":"thinking","thinking":"t"},`+text, text):               "invalid signature",
		changed(loop, `"input":{}`, `"input":"{"`):                                 "not an object",
		changed(loop, `"id":"a"`, `"id":"a:0"`):                                    "only letters",
		changed(loop, `"content":"r"`, `"is_error":true`):                          "must hold text",
		changed(loop, `"tools"`, `"other"`):                                        "must define tools",
		changed(loop, `"max_tokens"`, `"other"`):                                   "max_tokens is required",
		changed(loop, `{`, `{"thinking":{"type":"enabled","budget_tokens":2000},`): "less than max_tokens",
		changed(loop, `{`, `{"thinking":{"type":"enabled","budget_tokens":1024},`): "must start with a thinking block",
	} {
		request, got := httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(sent)), httptest.NewRecorder()
		request.Header.Set("Anthropic-Version", "2023-06-01")
		Handler(func(Request) Reply { return Say("ok") }).ServeHTTP(got, request)
		if !strings.Contains(got.Body.String(), want) || (got.Code == http.StatusOK) != (want == "message_stop") {
			t.Errorf("%s\ngot %d %s, want %q", sent, got.Code, got.Body, want)
		}
	}
}
