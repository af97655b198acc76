package builtins

import (
	"mime"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// bodyText decodes a response by its byte-order mark, else by the charset of its
// Content-Type, else as UTF-8. A page that is not valid UTF-8 may name its charset itself.
func bodyText(body []byte, contentType string) string {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	encoding, _ := charset.Lookup(parameters["charset"])
	switch {
	case encoding != nil:
	case kind == "text/html" && !utf8.Valid(body):
		encoding, _, _ = charset.DetermineEncoding(body, "")
	default:
		encoding = unicode.UTF8
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), body) // a decoder replaces what it cannot read
	return string(text)
}
