package host

import (
	"encoding/base64"
	"encoding/json"
	"path"
	"strings"
)

// inlineSourceMap returns the data: URL of the source map that a module's text ends with, its
// sources named from the bundle's folder. Without one that can be read, it returns a URL that leads nowhere.
func inlineSourceMap(file, text string) string {
	const key, scheme, nowhere = "sourceMappingURL=", "data:application/json", "none:"
	rest := strings.Fields(text[strings.LastIndex(text, "sourceMappingURL"):])
	if len(rest) > 2 || !strings.HasPrefix(rest[0], key+scheme) { // the second may close a /* comment
		return nowhere
	}
	var mapping struct {
		Version    int      `json:"version"`
		SourceRoot string   `json:"sourceRoot,omitempty"`
		Sources    []string `json:"sources"`
		Names      []string `json:"names,omitempty"`
		Mappings   string   `json:"mappings"`
	}
	_, encoded, _ := strings.Cut(rest[0], ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(data, &mapping) != nil {
		return nowhere
	}
	for i, source := range mapping.Sources {
		if source = path.Join(mapping.SourceRoot, source); !path.IsAbs(source) && !strings.Contains(source, ":") {
			mapping.Sources[i] = path.Join(path.Dir(file), source)
		}
	}
	mapping.SourceRoot = ""
	data, _ = json.Marshal(mapping) // only strings and a number
	return scheme + ";base64," + base64.StdEncoding.EncodeToString(data)
}
