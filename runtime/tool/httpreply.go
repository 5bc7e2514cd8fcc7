package tool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/wire"
)

func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

func responseFields(response *http.Response, body *expr.Value) []expr.Field {
	fields := []expr.Field{
		{Name: "status", Value: expr.Int(int64(response.StatusCode))},
		{Name: "headers", Value: expr.Lazy(func() (*expr.Value, error) { return expr.Headers(response.Header), nil })},
	}
	if body == nil {
		return fields
	}
	return append(fields, expr.Field{Name: "body", Value: body})
}

var (
	errReplyTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; ask for less, or have the tool use saveAs", wire.MaxMessage>>20)
	errNotText       = errors.New("it is not UTF-8 text; the backend must name its charset in Content-Type, or the tool must use saveAs for a file")
)

// readBody returns a reply as JSON, as text, or as null if it is empty. The value points into room.
func readBody(response *http.Response, room *wire.Buffer) (*expr.Value, error) {
	if response.Request.Method == http.MethodHead {
		return null(), nil
	}
	if err := room.ReadAll(response.Body, response.ContentLength); errors.Is(err, wire.ErrTooLarge) {
		return nil, errReplyTooLarge
	} else if err != nil {
		return nil, err
	}
	contentType := response.Header.Get("Content-Type")
	text, err := toUTF8(room.Bytes, contentType)
	if err != nil {
		return nil, err
	}
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 {
		return null(), nil
	}
	// Many services label their JSON as plain text or HTML.
	declared := isJSON(mediaType(contentType))
	if declared || trimmed[0] == '{' || trimmed[0] == '[' {
		var value *expr.Value
		if value, err = expr.Parse(trimmed); err == nil {
			return value, nil
		}
	}
	switch {
	case !utf8.Valid(text):
		return nil, errNotText
	case declared:
		return nil, fmt.Errorf("it is labelled as JSON, but %w", err)
	}
	return expr.String(string(text)), nil
}

func toUTF8(data []byte, contentType string) ([]byte, error) {
	if name := charset(contentType); name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf("its charset %.40q is unknown", name)
		}
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return nil, err
		}
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// refusal describes a reply that is not a success: its status, what it says, and what to do.
func refusal(client *backend.Client, response *http.Response) string {
	const mostRead, mostShown = 64 << 10, 2000
	start, _ := io.ReadAll(io.LimitReader(response.Body, mostRead))
	text, _ := toUTF8(start, response.Header.Get("Content-Type"))
	// Masking comes before any cut, and the end of what was read is never shown: a cut secret would not be recognised.
	said := client.Mask(strings.ToValidUTF8(string(text), "\ufffd"))
	if said = strings.TrimSpace(said); len(said) > mostShown {
		said = strings.ToValidUTF8(said[:mostShown], "") + " …"
	}
	if said != "" {
		said = ": " + said
	}
	return fmt.Sprintf("answered %d %s%s%s", response.StatusCode, http.StatusText(response.StatusCode), advice(response), said)
}

func advice(response *http.Response) string {
	switch status := response.StatusCode; {
	case response.Header.Get("Retry-After") != "":
		return fmt.Sprintf(" (try again later; Retry-After is %.40s)", response.Header.Get("Retry-After"))
	case status == http.StatusUnauthorized:
		return " (it refuses this tenant's credentials, which the administrator must check)"
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return " (try again later)"
	case status/100 == 3:
		return " (a redirect that would change the request or carry its body elsewhere is not followed; " +
			"check whether the request was carried out, and have the administrator correct the address)"
	}
	return ""
}
