package plugin

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"chi/engine/tool"
	"chi/engine/tool/files"
)

// maxImages is how many one result may hold.
const maxImages = 8

// A toolResult is what a tool returned, as its host sends it. The images are in base64.
type toolResult struct {
	Text   string
	Images []string
}

// UnmarshalJSON reads text, or text with images.
func (r *toolResult) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &r.Text)
	}
	type fields toolResult
	return json.Unmarshal(data, (*fields)(r))
}

// decode checks the images, and scales down those that are too large. The text
// names each, for the user and for a model that cannot see.
func (r *toolResult) decode() (tool.Result, error) {
	result := tool.Result{Text: r.Text}
	if len(r.Images) > maxImages {
		return result, fmt.Errorf("the tool returned %d images, and the limit is %d", len(r.Images), maxImages)
	}
	for i, encoded := range r.Images {
		name := fmt.Sprintf("image %d", i+1)
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
		if err != nil {
			return tool.Result{Text: r.Text}, fmt.Errorf("%s is not base64", name)
		}
		picture, about, err := files.DecodeImage(name, bytes.NewReader(data))
		if err != nil {
			return tool.Result{Text: r.Text}, err
		}
		result.Text = strings.TrimPrefix(fmt.Sprintf("%s\n[%s: %s]", result.Text, name, about), "\n")
		result.Images = append(result.Images, picture)
	}
	return result, nil
}
