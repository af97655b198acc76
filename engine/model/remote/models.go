package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
)

const (
	listTimeout  = 15 * time.Second
	maxListBytes = 16 << 20
	maxListPages = 100
	maxNameBytes = 200
)

// A modelPage is a response to GET /models, in either API.
type modelPage struct {
	Data    []Listed `json:"data"`
	HasMore bool     `json:"has_more"`
	LastID  string   `json:"last_id"`
}

// A Listed is a model as its server describes it.
type Listed struct {
	ID string
	// Window is 0 if the server does not say.
	Window int
}

// UnmarshalJSON takes the window by any of its names.
func (l *Listed) UnmarshalJSON(data []byte) error {
	var fields map[string]any
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	l.ID, _ = fields["id"].(string)
	meta, _ := fields["meta"].(map[string]any)
	l.Window = cmp.Or(
		Count(fields["max_input_tokens"]),   // Anthropic
		Count(fields["max_model_len"]),      // vLLM
		Count(meta["n_ctx"]),                // llama.cpp
		Count(fields["context_length"]),     // OpenRouter
		Count(fields["context_window"]),     // Groq
		Count(fields["max_context_length"]), // Mistral
	)
	return nil
}

// Models returns the server's models, sorted, and only those whose names
// are safe to show. It does not retry, since someone is waiting.
func (c *Client) Models(ctx context.Context) ([]Listed, error) {
	address := *c.endpoint
	address.Path = c.base + "/models"
	lister := &Client{target: c.target, endpoint: &address, header: c.header, secrets: c.secrets, log: c.log, aside: c.aside}

	limited, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listed, err := lister.allPages(limited)
	switch {
	case err == nil:
		slices.SortFunc(listed, func(a, b Listed) int { return strings.Compare(a.ID, b.ID) })
		return slices.CompactFunc(listed, func(a, b Listed) bool { return a.ID == b.ID }), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, hint.With(fmt.Errorf("the server listed no models within %s", listTimeout), "%s", lister.addressRemedy())
	case errors.Is(err, errNoList):
		return nil, hint.With(err, "%s", lister.addressRemedy())
	}
	_, problem := lister.explain(err)
	return nil, problem
}

var errNoList = errors.New("the response is not a list of models")

func (c *Client) allPages(ctx context.Context) (listed []Listed, err error) {
	after := ""
	for range maxListPages {
		page, err := c.page(ctx, after)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Data {
			if c.target.Host.Kind == config.GeminiHost {
				entry.ID = strings.TrimPrefix(entry.ID, "models/")
			}
			if name := entry.ID; name != "" && name == plain.Line(plain.Visible(name), maxNameBytes) {
				listed = append(listed, entry)
			}
		}
		if !page.HasMore || page.LastID == "" || page.LastID == after {
			break
		}
		after = page.LastID
	}
	return listed, nil
}

func (c *Client) page(ctx context.Context, after string) (page modelPage, err error) {
	address := *c.endpoint
	if after != "" {
		query := address.Query()
		query.Set("after_id", after)
		address.RawQuery = query.Encode()
	}
	body, err := c.get(ctx, &address)
	switch {
	case err != nil:
		return page, err
	case strings.HasPrefix(strings.TrimSpace(string(body)), "["): // some servers leave out the envelope
		err = json.Unmarshal(body, &page.Data)
	default:
		err = json.Unmarshal(body, &page)
	}
	// Ollama gives null for an empty list.
	if err != nil || page.Data == nil && !strings.Contains(string(body), `"data"`) {
		return page, errNoList
	}
	return page, nil
}

// Get decodes the JSON at path into value. The path is relative to the host's url, so "../props" lies beside /v1.
func (c *Client) Get(ctx context.Context, path string, query url.Values, value any) error {
	address := *c.endpoint
	address.Path = c.base + "/" + path
	if beside, found := strings.CutPrefix(path, ".."); found {
		address.Path = strings.TrimSuffix(c.base, "/v1") + beside
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+query.Encode(), "&")
	body, err := c.get(ctx, &address)
	if err != nil {
		_, problem := c.explain(err)
		return problem
	}
	return json.Unmarshal(body, value)
}

// Aside returns a Client for a series of calls to Get and Models, which share a connection. done closes that.
func (c *Client) Aside() (_ *Client, done func()) {
	aside := newHTTPClient(c.target)
	return &Client{target: c.target, endpoint: c.endpoint, base: c.base, header: c.header, secrets: c.secrets, log: c.log, aside: aside}, aside.CloseIdleConnections
}

// get uses a connection of its own, so that the one kept for the conversation stays free.
func (c *Client) get(ctx context.Context, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	request.Header.Set("Accept", "application/json")
	request.Header.Del("Content-Type")
	client := c.aside
	if client == nil {
		client, request.Close = newHTTPClient(c.target), true
		defer client.CloseIdleConnections()
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListBytes))
	if response.StatusCode/100 != 2 {
		return nil, responseFailure(response, body)
	}
	return body, err
}
