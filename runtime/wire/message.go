package wire

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/segmentio/encoding/json"
)

// Message is a JSON-RPC request, notification or response. Its slices point
// into the bytes it was parsed from, and hold raw JSON.
type Message struct {
	ID     []byte // nil in a notification
	Method string // empty in a response
	Params []byte
	Result []byte
	Error  []byte
	// Fields are the members of Params or Result.
	Fields Object

	fields [4]Member // room for the usual Fields, to save an allocation
}

// IsRequest reports whether the message wants a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Keys that decide where a message goes. Go's decoder matches keys in any case,
// so a variant could mean one thing to us and another to an upstream.
var (
	envelopeKeys = []string{"jsonrpc", "id", "method", "params", "result", "error"}
	routingKeys  = []string{"name", "arguments", "uri", "ref", "_meta", "requestId", "progressToken"}
)

// Parse reads one message in a single pass. If the JSON is sound but the
// envelope is not, it returns the message too, so that the error can carry its id.
func Parse(data []byte) (*Message, *Error) {
	m := new(Message)
	s := scanner{most: MaxFields}
	var room [4]Member
	envelope := Object(room[:0])
	err := s.scan(data, func() error {
		if s.tokens.Delim != '{' {
			return s.value(0)
		}
		return s.object(0, func(quoted []byte) (err error) {
			key, start := unquote(quoted), s.start()
			if s.tokens.Delim == '{' && (string(key) == "params" || string(key) == "result") {
				m.Fields, err = s.members(m.fields[:0], 1)
			} else {
				err = s.value(1)
			}
			if err != nil {
				return err
			}
			envelope = append(envelope, Member{Key: key, Value: s.since(start)})
			return s.checkCount(len(envelope))
		})
	})
	if err != nil {
		return nil, Errorf(CodeParse, "%v", err)
	}
	if err := m.fill(envelope); err != nil {
		return m, Errorf(CodeInvalidRequest, "%v", err)
	}
	return m, nil
}

func (m *Message) fill(envelope Object) error {
	if err := checkKeys(envelope, envelopeKeys); err != nil {
		return err
	}
	m.Method, m.Params = envelope.Text("method"), envelope.Get("params")
	m.Result, m.Error = envelope.Get("result"), envelope.Get("error")
	id := json.RawValue(envelope.Get("id"))
	if id != nil && !id.String() && !id.Number() && (!id.Null() || m.Error == nil) {
		return errors.New(`"id" must be a string or a number`)
	}
	m.ID = id
	if json.RawValue(m.Params).Null() {
		m.Params = nil
	}
	switch {
	case string(envelope.Get("jsonrpc")) != `"2.0"`:
		return errors.New(`a message must be an object with "jsonrpc": "2.0"`)
	case m.Method == "":
		if envelope.Get("method") != nil || m.Params != nil || (m.Result == nil) == (m.Error == nil) {
			return errors.New(`a message needs a "method", or else one of "result" and "error"`)
		}
		return nil
	case m.Result != nil || m.Error != nil:
		return errors.New(`a message with a "method" cannot have a "result" or an "error"`)
	case m.Params != nil && m.Params[0] != '{':
		return errors.New(`"params" must be an object`)
	}
	return checkKeys(m.Fields, routingKeys)
}

func checkKeys(object Object, exact []string) error {
	for _, member := range object {
		for _, key := range exact {
			if string(member.Key) != key && bytes.EqualFold(member.Key, []byte(key)) {
				return fmt.Errorf("the key %q must be spelled %q", member.Key, key)
			}
		}
	}
	return object.checkRepeats(bytes.EqualFold, func(key []byte) []byte { return bytes.ToUpper(bytes.ToLower(key)) })
}

// LeadingID returns the id in the start of a message that was cut off, or nil if it comes later.
func LeadingID(start []byte) (id []byte) {
	s := scanner{data: start}
	s.tokens.Reset(start)
	if s.next() != nil || s.tokens.Delim != '{' {
		return nil
	}
	// The error is the cut.
	_ = s.object(0, func(key []byte) error {
		if value := s.tokens.Value; string(key) == `"id"` && (value.String() || value.Number()) && s.tokens.Remaining() > 0 {
			id = value
		}
		return s.value(1)
	})
	return id
}

// IsBatch reports whether data starts as a JSON array.
func IsBatch(data []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(data, " \t\r\n"), []byte("[")) }

// AppendRequest appends a request, or with a nil id a notification. Nil params are left out.
func AppendRequest(dst, id []byte, method string, params []byte) []byte {
	dst = append(dst, `{"jsonrpc":"2.0",`...)
	if id != nil {
		dst = append(append(append(dst, `"id":`...), id...), ',')
	}
	dst = AppendText(append(dst, `"method":`...), method)
	if params != nil {
		dst = append(append(dst, `,"params":`...), params...)
	}
	return append(dst, '}')
}

// BeginResult appends a response up to its result. The caller appends the result and a closing brace.
func BeginResult(dst, id []byte) []byte { return append(beginResponse(dst, id), `,"result":`...) }

// AppendResult appends a response that holds a raw result.
func AppendResult(dst, id, result []byte) []byte {
	return append(append(BeginResult(dst, id), result...), '}')
}

// AppendError appends an error response. A nil id stands for a request that could not be read.
func AppendError(dst, id []byte, e *Error) []byte {
	return append(e.appendTo(append(beginResponse(dst, id), `,"error":`...)), '}')
}

func beginResponse(dst, id []byte) []byte {
	if id == nil {
		id = []byte("null")
	}
	return append(append(dst, `{"jsonrpc":"2.0","id":`...), id...)
}
