package anthropic

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"

	"chi/engine/model"
	"chi/engine/model/remote"
)

// Where the four cache markers go. The server looks back only 20 blocks from a
// marker, which many parallel calls exceed, so the previous request's end has its own.
const (
	afterTools = iota
	afterSystem
	afterPrevious
	afterLast
	markers
)

// A prompt is the tools, system prompt and messages of a request, without cache
// markers. It ends after the last content block.
type prompt struct {
	dialect *dialect
	name    string // HOST:MODEL
	body    remote.Body
	role    model.Role // of the message that is open

	// cacheEnds are the offsets just past the blocks to mark, or 0.
	cacheEnds [markers]int
	thoughts  []string
	// thoughtlessTurn is true in a tool loop whose first message has no thought.
	thoughtlessTurn bool
	inToolLoop      bool

	hash   hash.Hash
	hashed int // bytes of body
}

func newPrompt(d *dialect, name string, request model.Request) *prompt {
	p := &prompt{dialect: d, name: name, body: remote.NewBody(request), hash: sha256.New()}
	if len(request.Tools) > 0 {
		p.body = p.body.Raw(`,"tools":[`)
		for _, tool := range request.Tools {
			p.body = p.body.Comma().Raw(`{"name":`).Text(tool.Name).Raw(`,"description":`).Text(tool.Description).
				Raw(`,"input_schema":`).Schema(tool.Parameters).Raw("}")
		}
		p.cacheEnds[afterTools], p.body = len(p.body), p.body.Raw("]")
	}
	if !isBlank(request.System) {
		p.body = p.body.Raw(`,"system":[`)
		p.text(request.System)
		p.cacheEnds[afterSystem], p.body = len(p.body), p.body.Raw("]")
	}
	p.body = p.body.Raw(`,"messages":[`)

	start := 0 // of the messages since the last answer
	for i := range request.Messages {
		if message := &request.Messages[i]; message.Role == model.Assistant && !message.IsEmptyAnswer() {
			p.userTurn(request.Messages[start:i])
			p.assistant(message)
			start = i + 1
		}
	}
	p.userTurn(request.Messages[start:])
	p.ensureUser("[go on]") // newer models refuse to continue a message of their own
	p.cacheEnds[afterLast] = len(p.body)
	p.thoughtlessTurn = p.thoughtlessTurn && p.inToolLoop
	return p
}

// digest identifies all that has been written.
func (p *prompt) digest() string {
	p.hash.Write(p.body[p.hashed:])
	p.hashed = len(p.body)
	return hex.EncodeToString(p.hash.Sum(nil)[:12])
}

// open starts a message, unless the one that is open has the same role.
func (p *prompt) open(role model.Role) {
	if p.role == role {
		return
	}
	if p.role != "" {
		p.body = p.body.Raw("]},")
	}
	p.role, p.body = role, p.body.Raw(`{"role":`).Text(string(role)).Raw(`,"content":[`)
}

func (p *prompt) ensureUser(text string) {
	if p.role != model.User {
		p.open(model.User)
		p.text(text)
	}
}

// userTurn writes what stands between two answers as one message, results first.
func (p *prompt) userTurn(messages []model.Message) {
	for i := range messages {
		if messages[i].Role == model.Tool {
			p.open(model.User)
			p.result(&messages[i])
		}
	}
	for i := range messages {
		switch message := &messages[i]; {
		case message.Role == model.User:
			p.open(model.User)
			p.images(message.Images)
			if p.text(message.Text); isBlank(message.Text) && len(message.Images) == 0 {
				p.text("[an empty message]")
			}
		case message.IsError: // such a result may hold only text
			p.images(message.Images)
		}
	}
}

func (p *prompt) result(message *model.Message) {
	p.body = p.body.Comma().Raw(`{"type":"tool_result","tool_use_id":`).Text(callID(message.CallID))
	text, images := message.Text, message.Images
	if message.IsError {
		p.body, images = p.body.Raw(`,"is_error":true`), nil
		if isBlank(text) {
			text = "[failed without a message]"
		}
	}
	if !isBlank(text) || len(images) > 0 {
		p.body = p.body.Raw(`,"content":[`)
		p.text(text)
		p.images(images)
		p.body = p.body.Raw("]")
	}
	p.body = p.body.Raw("}")
}

func (p *prompt) assistant(message *model.Message) {
	if p.role == "" {
		p.ensureUser("[the start of the conversation]")
	}
	if p.role == model.User {
		p.cacheEnds[afterPrevious] = len(p.body)
	}
	parts := p.partsOf(message)
	if !p.inToolLoop {
		p.thoughtlessTurn = !slices.ContainsFunc(parts, part.isThought)
	}
	p.inToolLoop = len(message.Calls) > 0

	p.open(model.Assistant)
	text, calls := message.Text, message.Calls
	for _, part := range parts {
		switch part.Type {
		case thinkingBlock:
			p.body = p.body.Comma().Raw(`{"type":"thinking","thinking":`).Text(part.Thinking).Raw(`,"signature":`).Text(part.Signature).Raw("}")
		case redactedBlock:
			p.body = p.body.Comma().Raw(`{"type":"redacted_thinking","data":`).Text(part.Data).Raw("}")
		case textBlock:
			p.text(text[:part.Bytes])
			text = text[part.Bytes:]
		case callBlock:
			p.body = p.body.Comma().Raw(`{"type":"tool_use","id":`).Text(callID(calls[0].ID)).Raw(`,"name":`).Text(remote.LegalName(calls[0].Name)).
				Raw(`,"input":`).Raw(cmp.Or(string(calls[0].Args), "{}")).Raw("}")
			calls = calls[1:]
		}
	}
}

// partsOf includes the message's thoughts if the server will take them here.
// Newer models do not once anything before them has changed, as after a compaction.
func (p *prompt) partsOf(message *model.Message) []part {
	if message.Model != p.name {
		return plainParts(message)
	}
	replay, ok := replayOf(message)
	if !ok || p.dialect.refusedThoughts[replay.Prefix] || p.dialect.release >= firstBound && replay.Prefix != p.digest() {
		return plainParts(message)
	}
	p.thoughts = append(p.thoughts, replay.Prefix)
	return replay.Parts
}

// text writes a block, unless the API would refuse it as empty.
func (p *prompt) text(text string) {
	if !isBlank(text) {
		p.body = p.body.Comma().Raw(`{"type":"text","text":`).Text(text).Raw("}")
	}
}

func (p *prompt) images(images []model.Image) {
	for _, image := range images {
		p.body = p.body.Comma().Raw(`{"type":"image","source":{"type":"base64","media_type":`).Text(image.MediaType).
			Raw(`,"data":`).Base64("", image.Data).Raw("}}")
	}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// callID replaces an id from another API, such as functions.read:0. The rule is that of a tool's name.
func callID(id string) string {
	if remote.LegalName(id) == id {
		return id
	}
	return remote.StandInID(id)
}
