package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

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
	Data []struct {
		ID string `json:"id"`
	} `json:"data"`
	HasMore bool   `json:"has_more"`
	LastID  string `json:"last_id"`
}

// Models returns the names of the server's models, sorted, and only such as
// are safe to show. It does not retry, since someone is waiting.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	address := *c.endpoint
	address.Path = c.base + "/models"
	lister := &Client{target: c.target, endpoint: &address, header: c.header.Clone(), secrets: c.secrets, http: c.http, log: c.log}
	lister.header.Set("Accept", "application/json")
	lister.header.Del("Content-Type")
	defer lister.CloseIdleConnections()

	limited, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names, err := lister.allPages(limited)
	switch {
	case err == nil:
		slices.Sort(names)
		return slices.Compact(names), nil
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

func (c *Client) allPages(ctx context.Context) (names []string, err error) {
	after := ""
	for range maxListPages {
		page, err := c.page(ctx, after)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Data {
			if name := entry.ID; name != "" && name == plain.Line(plain.Visible(name), maxNameBytes) {
				names = append(names, name)
			}
		}
		if !page.HasMore || page.LastID == "" || page.LastID == after {
			break
		}
		after = page.LastID
	}
	return names, nil
}

func (c *Client) page(ctx context.Context, after string) (page modelPage, err error) {
	address := *c.endpoint
	if after != "" {
		query := address.Query()
		query.Set("after_id", after)
		address.RawQuery = query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return page, err
	}
	request.Header = c.header
	response, err := c.http.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListBytes))
	switch {
	case response.StatusCode/100 != 2:
		return page, responseFailure(response, body)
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
