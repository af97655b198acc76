package remote

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"chi/engine/model"
)

// NewCall makes a call of what a server sent; cutOff says that the output
// limit ended it. Arguments that are not a whole object are never mended.
// Others are compacted, so that a trip through the session log changes nothing.
func NewCall(id, name string, args []byte, cutOff bool) model.Call {
	call := model.Call{ID: id, Name: name, Args: json.RawMessage("{}")}
	args = bytes.ToValidUTF8(bytes.TrimSpace(args), []byte("\uFFFD"))
	var compact bytes.Buffer
	switch {
	case len(args) == 0 && cutOff:
		call.Malformed = "(cut off before the arguments)"
	case len(args) == 0 || string(args) == "null":
	case args[0] == '{' && json.Compact(&compact, args) == nil:
		call.Args = compact.Bytes()
	default:
		call.Malformed = string(args)
	}
	return call
}

// StandInID replaces a call id that an API would refuse, the same way each time.
func StandInID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}
