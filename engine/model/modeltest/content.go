package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// An Image is a picture in a request.
type Image struct {
	MediaType string
	Data      []byte
}

func decodeImage(mediaType, encoded string) (Image, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil || len(encoded) > 5<<20:
		return Image{}, errors.New("an image must be at most 5 MiB of valid base64")
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return Image{}, fmt.Errorf("an image cannot be of type %q", mediaType)
	case http.DetectContentType(data) != mediaType:
		return Image{}, fmt.Errorf("the image's data is not %s", mediaType)
	}
	return Image{MediaType: mediaType, Data: data}, nil
}

// A block is a part of a message's content, in either API.
type block struct {
	Type string
	Text string

	short bool // the content was a string

	ImageURL imageURL `json:"image_url"`
	Source   struct {
		MediaType string `json:"media_type"`
		Data      string
	}

	Thinking, Signature, Data string

	ID, Name  string
	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   blocks

	CacheControl *struct{} `json:"cache_control"`
}

// An imageURL is a string in the Responses API, and an object in Chat Completions.
type imageURL string

func (u *imageURL) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(u))
	}
	return json.Unmarshal(data, &struct{ URL *string }{(*string)(u)})
}

// blocks is content, for which a string is short.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: "text", short: true}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

// UnmarshalJSON reads a message of Chat Completions.
func (m *Message) UnmarshalJSON(data []byte) error {
	type fields Message
	sent := struct {
		*fields
		Content blocks `json:"content"`
	}{fields: (*fields)(m)}
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	for _, part := range sent.Content {
		if part.Type == "text" {
			m.Content, m.Marked = m.Content+part.Text, part.CacheControl != nil
			continue
		}
		if part.Type != "image_url" || m.Role != "user" {
			return fmt.Errorf("a %s message cannot hold a part of type %q", m.Role, part.Type)
		}
		if err := m.addImage(string(part.ImageURL)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Message) addImage(dataURL string) error {
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(dataURL, "data:"), ";base64,")
	image, err := decodeImage(mediaType, encoded)
	m.Images = append(m.Images, image)
	return err
}
