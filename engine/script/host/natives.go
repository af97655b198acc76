package host

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"

	"chi/engine/script/wire"
)

// natives builds the object that js/host.d.ts describes. The bundle never sees it.
func (l *loop) natives() *goja.Object {
	type call = goja.FunctionCall
	id := func(value goja.Value) uint32 { return uint32(value.ToInteger()) }
	send := func(m wire.Message, body goja.Value) goja.Value {
		m.Body = []byte(body.String())
		l.throwIf(l.link.send(m))
		return goja.Undefined()
	}

	natives := l.vm.NewObject()
	for name, function := range map[string]func(call) any{
		"request": func(c call) any {
			return send(wire.Message{Kind: wire.Request, ID: id(c.Argument(0)), Target: id(c.Argument(1)), Method: c.Argument(2).String()}, c.Argument(3))
		},
		"tell": func(c call) any {
			return send(wire.Message{Kind: wire.Tell, Method: c.Argument(0).String(), Site: l.site()}, c.Argument(1))
		},
		"abort": func(c call) any { return send(wire.Message{Kind: wire.Abort, ID: id(c.Argument(0))}, goja.Null()) },

		"context": func(call) any { return l.context() },
		"module":  func(c call) any { return l.module(c.Argument(0).String()) },
		"siteIn":  func(c call) any { return siteIn(c.Argument(0).String()) },

		"randomUUID": func(call) any { return randomUUID() },
		"encodeUTF8": func(c call) any { return l.vm.NewArrayBuffer([]byte(c.Argument(0).String())) },
		"decodeUTF8": func(c call) any { return decodeUTF8(l.bytesOf(c.Argument(0))) },
		"validUTF8":  func(c call) any { return utf8.Valid(l.bytesOf(c.Argument(0))) },
		"toBase64":   func(c call) any { return toBase64(c.Argument(0).String()) },
		"fromBase64": func(c call) any { return fromBase64(c.Argument(0).String()) },
		"parseURL": func(c call) any {
			return parseURL(c.Argument(0).String(), c.Argument(1).String(), c.Argument(2).String(), c.Argument(3).String())
		},
	} {
		l.put(natives, name, l.function(name, func(c call) goja.Value { return l.vm.ToValue(function(c)) }))
	}
	l.put(natives, "work", l.function("work", func(call) goja.Value {
		l.work()
		return goja.Undefined()
	}))
	l.put(natives, "maxPending", l.vm.ToValue(wire.MaxPending))
	return natives
}

func (l *loop) bytesOf(array goja.Value) []byte {
	var data []byte
	l.throwIf(l.vm.ExportTo(array, &data))
	return data
}

// decodeUTF8 replaces each broken sequence, not each of its bytes, as the web does.
func decodeUTF8(data []byte) string {
	text, _ := unicode.UTF8.NewDecoder().Bytes(data) // never fails
	return string(text)
}

func randomUUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// toBase64 encodes text whose characters stand for bytes, or returns nil.
func toBase64(text string) any {
	data := make([]byte, 0, len(text))
	for _, r := range text {
		if r > 0xff {
			return nil
		}
		data = append(data, byte(r))
	}
	return base64.StdEncoding.EncodeToString(data)
}

// fromBase64 is the inverse of toBase64, and forgives spaces and missing padding.
func fromBase64(text string) any {
	text = strings.Join(strings.Fields(text), "")
	if len(text)%4 == 0 {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "="), "=")
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	var decoded strings.Builder
	for _, b := range data {
		decoded.WriteRune(rune(b))
	}
	return decoded.String()
}
