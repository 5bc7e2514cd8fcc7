package source

import (
	"unsafe"

	"evamcp.dev/operator/runtime/wire"
)

// Result collects the result of one request, straight into the response. Write it once.
type Result struct {
	// JSON holds the start of the response. A handler appends one JSON object, and touches nothing before it.
	JSON []byte
	// IsError tells audit and metrics that the result is a tool error.
	IsError bool
}

// Raw writes a whole result as it is.
func (r *Result) Raw(result []byte) { r.JSON = append(r.JSON, result...) }

// Text writes a tool result that is plain text.
func (r *Result) Text(text string) { r.JSON = append(r.content(text), '}') }

// QuotedText is Text for text that is a valid JSON string already.
func (r *Result) QuotedText(quoted []byte) {
	r.JSON = append(append(append(r.JSON, contentStart...), quoted...), contentEnd+"}"...)
}

// Object writes a tool result that holds a valid JSON object, both as structuredContent
// and as text, because a client may read either.
func (r *Result) Object(object []byte) {
	text := unsafe.String(unsafe.SliceData(object), len(object)) // read only until content returns
	r.JSON = append(append(append(r.content(text), `,"structuredContent":`...), object...), '}')
}

// Fail writes a tool error. The text must be masked already.
func (r *Result) Fail(text string) {
	r.JSON, r.IsError = append(r.content(text), `,"isError":true}`...), true
}

const contentStart, contentEnd = `{"content":[{"type":"text","text":`, `}]`

func (r *Result) content(text string) []byte {
	return append(wire.AppendText(append(r.JSON, contentStart...), text), contentEnd...)
}
