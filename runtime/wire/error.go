package wire

import (
	"fmt"
	"strconv"
)

// Error codes of JSON-RPC and MCP.
const (
	CodeParse               = -32700
	CodeInvalidRequest      = -32600
	CodeMethodNotFound      = -32601
	CodeInvalidParams       = -32602
	CodeInternal            = -32603
	CodeRefused             = -32000 // ours: a token, tenant or limit stands in the way
	CodeHeaderMismatch      = -32020
	CodeMissingCapability   = -32021
	CodeUnsupportedRevision = -32022
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
	Data    []byte // raw JSON, or nil
	// Status is the HTTP status of a refusal, or 0 if the transport chooses.
	Status int

	relayed []byte
}

// Errorf returns an error with a formatted message.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Refusef returns an error that HTTP transports send with the given status.
func Refusef(status int, format string, args ...any) *Error {
	return &Error{Code: CodeRefused, Status: status, Message: fmt.Sprintf(format, args...)}
}

// Relayed copies the raw error of a response, to be sent on byte for byte.
func Relayed(raw []byte) *Error {
	raw = append([]byte(nil), raw...)
	object, _ := ParseObject(raw)
	code, err := strconv.Atoi(string(object.Get("code")))
	if err != nil {
		return Errorf(CodeInternal, "the other side sent an error that has no integer code")
	}
	return &Error{Code: code, Message: object.Text("message"), Data: object.Get("data"), relayed: raw}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) appendTo(dst []byte) []byte {
	if e.relayed != nil {
		return append(dst, e.relayed...)
	}
	dst = strconv.AppendInt(append(dst, `{"code":`...), int64(e.Code), 10)
	dst = AppendText(append(dst, `,"message":`...), e.Message)
	if e.Data != nil {
		dst = append(append(dst, `,"data":`...), e.Data...)
	}
	return append(dst, '}')
}
