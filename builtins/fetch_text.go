package builtins

import (
	"bytes"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// bodyText decodes a response by its byte-order mark, else by the charset of its
// Content-Type, else as UTF-8. A page that is not valid UTF-8 may name its charset itself.
func bodyText(body []byte, contentType string) string {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	charset, err := htmlindex.Get(parameters["charset"])
	switch {
	case err == nil:
	case kind == "text/html" && !utf8.Valid(body):
		charset = pageCharset(body)
	default:
		charset = unicode.UTF8
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), body) // a decoder replaces what it cannot read
	return string(text)
}

// pageCharset judges by a page's first KiB, as a browser does. Package
// x/net/html would do that too, but slows the start of every process by its tables.
func pageCharset(page []byte) encoding.Encoding {
	head := page[:min(len(page), 1024)]
	commentOrMeta := regexp.MustCompile(`(?is)<!--.*?-->|<meta[\s/][^>]*?charset\s*=\s*["']?\s*([\w.:-]+)`)
	for _, match := range commentOrMeta.FindAllSubmatch(head, -1) {
		if charset, err := htmlindex.Get(string(match[1])); err == nil {
			if name, _ := htmlindex.Name(charset); strings.HasPrefix(name, "utf-16") {
				return unicode.UTF8 // in UTF-16, the tag would not have matched
			}
			return charset
		}
	}
	valid := bytes.ToValidUTF8(head, nil)
	if bytes.HasPrefix(head, valid) && len(head)-len(valid) < utf8.UTFMax && utf8.RuneCount(valid) < len(valid) {
		return unicode.UTF8 // it is damaged further on
	}
	return charmap.Windows1252
}
