package grant

import (
	"encoding/json"

	"chi/engine/yamlfile"
)

// ModelReach says which models a bundle may use. Empty means none.
type ModelReach string

// The values of model: true and model: any.
const (
	ModelCurrent ModelReach = "current"
	ModelAny     ModelReach = "any"
)

// DecodeYAML reads true, false or any.
func (r *ModelReach) DecodeYAML(at yamlfile.Value) error {
	var text string
	var current bool
	switch {
	case at.Decode(&text) == nil && text == string(ModelAny):
		*r = ModelAny
	case at.Decode(&current) != nil:
		return at.Errorf("want true, false or any")
	case current:
		*r = ModelCurrent
	}
	return nil
}

// MarshalJSON writes the value as a manifest does.
func (r ModelReach) MarshalJSON() ([]byte, error) {
	if r == ModelAny {
		return json.Marshal(string(r))
	}
	return json.Marshal(r == ModelCurrent)
}

// UnmarshalJSON takes a value that it does not know as no grant.
func (r *ModelReach) UnmarshalJSON(data []byte) error {
	*r = map[string]ModelReach{`true`: ModelCurrent, `"any"`: ModelAny}[string(data)]
	return nil
}

func (r ModelReach) covers(other ModelReach) bool { return other == "" || r == other || r == ModelAny }
