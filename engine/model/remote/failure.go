package remote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"chi/engine/plain"
)

// A Failure is an error that the server reported, by a status or inside a stream.
type Failure struct {
	// Status is the HTTP status, or the one that an error in a stream stands for.
	Status int
	// Message is the server's text. It may hold secrets; see [Client.Quote].
	Message string

	labels     string // the error's type, code and parameter
	inStream   bool
	location   *url.URL
	retryAfter *time.Duration
}

// Error leaves out the message, so that no secret can escape through it.
func (f *Failure) Error() string {
	if f.inStream {
		return "the server reported an error"
	}
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", f.Status, http.StatusText(f.Status)))
}

// Mentions reports whether the server's words hold any of the lower-case phrases.
func (f *Failure) Mentions(phrases ...string) bool {
	words := strings.ToLower(f.Message + " " + f.labels)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
}

// IsOverflow reports whether only a shorter request can succeed.
func (f *Failure) IsOverflow() bool {
	if f.isPastAllowance() {
		return true
	}
	if f.Status == http.StatusTooManyRequests || f.Mentions("rate limit", "rate_limit") {
		return false
	}
	return f.Status == http.StatusRequestEntityTooLarge || f.Mentions(
		"prompt is too long", "prompt too long", "input is too long", "maximum prompt length",
		"context length", "context_length_exceeded", "context window", "context size", "context limit",
		"context_window_exceeded", "request_too_large",
		"exceed_context_size", "maximum model length", "exceeded model token limit",
		"exceeds the maximum number of tokens", "reduce the length of the messages",
		"range of input length", "prompt exceeds max length", "maximum allowed input length", "prompt token count of",
		"no user query found in messages", // Ollama dropped it to make the rest fit
	)
}

// isPastAllowance reports whether the request alone holds more tokens than the
// account may use in a minute, so that no wait helps. Groq and OpenAI word that alike.
func (f *Failure) isPastAllowance() bool {
	return f.Mentions("request too large for") && f.Mentions("tokens per min")
}

// IsRefusal reports whether the server may be objecting to a part of the request.
// llama.cpp reports a chat template's complaint as its own fault.
func (f *Failure) IsRefusal() bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, f.Status) && !f.IsOverflow()
}

func (f *Failure) isOutOfCredit() bool {
	return f.Status == http.StatusPaymentRequired || f.Mentions("insufficient_quota", "credit balance")
}

// isGarbledAnswer reports whether the server could not parse what the model wrote. Groq gives that the status 400.
func (f *Failure) isGarbledAnswer() bool { return f.Mentions("tool_use_failed", "output_parse_failed") }

func (f *Failure) mayPass() bool {
	switch {
	case f.IsOverflow(), f.isOutOfCredit(), f.Status == http.StatusNotImplemented:
		return false
	case f.Status == http.StatusRequestTimeout, f.Status == http.StatusConflict, f.Status == http.StatusTooManyRequests:
		return true
	}
	return f.Status >= 500 || f.isGarbledAnswer()
}

func responseFailure(response *http.Response, body []byte) *Failure {
	failure := parseFailure(body)
	failure.Status = response.StatusCode
	failure.location, _ = response.Location()
	failure.retryAfter = cmp.Or(retryAfter(response.Header), failure.statedWait(body))
	return failure
}

// StreamFailure reads an error that came inside a successful response. One
// that gives no status and is of no known kind counts as the server's fault.
func StreamFailure(data []byte) *Failure {
	failure := parseFailure(data)
	failure.inStream = true
	switch {
	case failure.Status != 0:
	case failure.Mentions("rate_limit", "rate limit"):
		failure.Status = http.StatusTooManyRequests
	case failure.Mentions("authentication", "invalid_api_key"):
		failure.Status = http.StatusUnauthorized
	case failure.Mentions("not_found", "unexpected endpoint"): // the latter is LM Studio without /v1
		failure.Status = http.StatusNotFound
	case failure.Mentions("invalid_request", "permission", "content_filter", "invalid_prompt", "invalid_encrypted", "_image", "image_", "_policy", "data_residency"):
		failure.Status = http.StatusBadRequest
	default:
		failure.Status = http.StatusInternalServerError
	}
	failure.retryAfter = failure.statedWait(data)
	return failure
}

// parseFailure finds the message in any of the shapes that servers give an error.
func parseFailure(body []byte) *Failure {
	var value any
	if json.Unmarshal(body, &value) != nil {
		return &Failure{Message: pageText(string(body))}
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	fields, _ := value.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	text := func(key string) string {
		s, _ := fields[key].(string)
		return s
	}
	failure := &Failure{
		Message: plain.Head(cmp.Or(text("message"), text("error"), text("detail"), string(body)), 64<<10),
		labels:  text("type") + " " + text("code") + " " + text("param"),
	}
	// OpenRouter passes on the provider's own words here.
	if metadata, ok := fields["metadata"].(map[string]any); ok && metadata["raw"] != nil {
		failure.Message += fmt.Sprint(": ", metadata["raw"])
	}
	if code, _ := strconv.Atoi(fmt.Sprint(fields["code"])); code >= 400 && code < 600 {
		failure.Status = code
	}
	return failure
}

// pageText reduces an HTML page to its title, or else its words. Other text stays.
func pageText(body string) string {
	if !strings.HasPrefix(strings.TrimSpace(body), "<") {
		return body
	}
	if title := regexp.MustCompile(`(?is)<title[^>]*>(.+?)</title>`).FindStringSubmatch(body); title != nil {
		body = title[1]
	}
	markup := regexp.MustCompile(`(?is)<(style|script).*?</(style|script)>|<[^>]*>`)
	return "a web page: " + html.UnescapeString(markup.ReplaceAllString(body, " "))
}

// statedWait returns the wait that the body of a rate limit asks for, or nil:
// "retryDelay": "34s", "try again in 1m2.5s", "retry after 34 seconds".
func (f *Failure) statedWait(body []byte) *time.Duration {
	if f.Status != http.StatusTooManyRequests && f.Status != http.StatusServiceUnavailable {
		return nil
	}
	match := regexp.MustCompile(`(?:(?:retry|again)[ _-]?(?:in|after|delay)(?:_seconds)?|wait)[\\":= ]+((?:\d[\d.]* ?(?:ms|mil|[hms]))+|\d[\d.]*)`).
		FindStringSubmatch(strings.ToLower(string(body)))
	if match == nil {
		return nil
	}
	span := strings.NewReplacer(" ", "", "mil", "ms").Replace(strings.TrimRight(match[1], "."))
	if strings.Trim(span, "0123456789.") == "" {
		span += "s"
	}
	wait, err := time.ParseDuration(span)
	if err != nil {
		return nil
	}
	return &wait
}

// retryAfter returns the wait that a response asks for, or nil.
func retryAfter(header http.Header) *time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	span := func(name string, unit time.Duration) *time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n >= 0 {
			return new(time.Duration(min(n*float64(unit), float64(century))))
		}
		return nil
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		// The server's own clock says how far off that is.
		if now, err := http.ParseTime(header.Get("Date")); err == nil {
			return new(max(until.Sub(now), 0))
		}
		return new(max(time.Until(until), 0))
	}
	return cmp.Or(span("Retry-After-Ms", time.Millisecond), span("Retry-After", time.Second))
}
