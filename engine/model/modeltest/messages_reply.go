package modeltest

import (
	"cmp"
	"fmt"
	"strings"

	"chi/engine/plain"
)

// streamMessage is the reply as events of the Messages API.
func (r Reply) streamMessage(request Request) string {
	var out strings.Builder
	send := func(kind string, fields object) {
		fields["type"] = kind
		fmt.Fprintf(&out, "event: %s\ndata: %s\n\n", kind, encode(fields))
	}
	index := 0
	sendBlock := func(start object, deltas ...object) {
		send("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			send("content_block_delta", object{"index": index, "delta": delta})
		}
		send("content_block_stop", object{"index": index})
		index++
	}
	if r.reached != nil && r.text == "" && r.thinking == "" && r.calls == nil {
		return ""
	}

	tokens := r.tokenCounts(request)
	send("message_start", object{"message": object{
		"id": "msg_test", "type": "message", "role": "assistant", "model": request.Model, "content": []object{},
		"stop_reason": nil, "usage": object{"input_tokens": tokens[0], "output_tokens": min(tokens[1], 1)},
	}})
	send("ping", object{})
	if r.thinking != "" {
		sendBlock(object{"type": "thinking", "thinking": "", "signature": ""},
			object{"type": "thinking_delta", "thinking": r.thinking},
			object{"type": "signature_delta", "signature": sign(request.Model, request.prefix, r.thinking)})
	}
	if r.text != "" {
		var words []object
		for word := range strings.SplitAfterSeq(r.text, " ") {
			words = append(words, object{"type": "text_delta", "text": word})
		}
		sendBlock(object{"type": "text", "text": ""}, words...)
	}
	for i, call := range r.calls {
		start := plain.Head(call.Arguments, len(call.Arguments)/2)
		sendBlock(object{"type": "tool_use", "id": callID(request, i), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": start},
			object{"type": "input_json_delta", "partial_json": call.Arguments[len(start):]})
	}
	if r.reached != nil {
		return out.String()
	}
	usage := object{"output_tokens": tokens[1]}
	if r.cost != nil {
		usage["cost"] = r.cost
	}
	reasons := map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
	send("message_delta", object{"delta": object{"stop_reason": cmp.Or(reasons[r.finishReason()], r.finish)}, "usage": usage})
	send("message_stop", object{})
	return out.String()
}
