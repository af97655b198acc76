package remote

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"chi/engine/model"
)

// A Body is a request's JSON so far. Every step sends the whole history again,
// so it is written by appending, and JSON that is known to be valid is copied.
type Body []byte

// NewBody returns an empty body with about enough room for request.
func NewBody(request model.Request) Body {
	size := 5*request.EstimateTokens() + 128*(len(request.Messages)+len(request.Tools)+2)
	for i := range request.Messages {
		size += len(request.Messages[i].Replay)
		for _, image := range request.Messages[i].Images {
			size += base64.StdEncoding.EncodedLen(len(image.Data))
		}
	}
	return make(Body, 0, size)
}

// Schema adds a tool's parameters, which may be absent.
func (b Body) Schema(parameters json.RawMessage) Body {
	if len(parameters) == 0 {
		return b.Raw(`{"type":"object","properties":{}}`)
	}
	return append(b, parameters...)
}

// Base64 adds prefix and then data in base64, as one JSON string.
func (b Body) Base64(prefix string, data []byte) Body {
	b = b.Text(prefix)
	return append(base64.StdEncoding.AppendEncode(b[:len(b)-1], data), '"')
}

// DataURL adds an image as a data: URL in a JSON string.
func (b Body) DataURL(image model.Image) Body {
	return b.Base64("data:"+image.MediaType+";base64,", image.Data)
}

// CacheKey is the same for requests that begin with the same message, across a resume too, so
// that the server can send them to one cache. It is "" if the message has no ID.
func CacheKey(request model.Request) string {
	if len(request.Messages) == 0 || request.Messages[0].ID == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(request.Messages[0].ID))
	return "chi-" + hex.EncodeToString(sum[:12])
}

// LegalName keeps a name that a model made up from getting every later request refused.
func LegalName(name string) string {
	const maxBytes = 64
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), maxBytes)], "_")
}

// Raw adds s as it is.
func (b Body) Raw(s string) Body { return append(b, s...) }

// Comma separates the next item of a list from any before it.
func (b Body) Comma() Body {
	if b[len(b)-1] == '[' {
		return b
	}
	return append(b, ',')
}

// Text adds s as a JSON string.
func (b Body) Text(s string) Body {
	const digits = "0123456789abcdef"
	if !utf8.ValidString(s) {
		s = string([]rune(s)) // a U+FFFD for each bad byte, as in the session log
	}
	b = append(b, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b, start = append(b, s[start:i]...), i+1
		switch c {
		case '"', '\\':
			b = append(b, '\\', c)
		case '\n':
			b = append(b, '\\', 'n')
		case '\t':
			b = append(b, '\\', 't')
		default:
			b = append(b, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(append(b, s[start:]...), '"')
}
