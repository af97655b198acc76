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
