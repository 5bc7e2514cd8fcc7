package expr

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"evamcp.dev/operator/runtime/wire"
)

// Escape encodes text for a path segment or a query. A space is %20, because some servers do not read +.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// EscapeLiteral encodes the spaces and national letters of a path and query,
// and keeps their structure and the escapes that are there already.
func EscapeLiteral(text string) string {
	var escaped strings.Builder
	copied := 0
	for i := range len(text) {
		if !allowedInURL(text[i:]) {
			escaped.WriteString(text[copied:i])
			escaped.WriteString(Escape(text[i : i+1]))
			copied = i + 1
		}
	}
	return escaped.String() + text[copied:]
}

func allowedInURL(rest string) bool {
	c := rest[0]
	if c == '%' {
		_, err := url.PathUnescape(rest[:min(3, len(rest))])
		return err == nil
	}
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("/-_.~!$&'()*+,;=:@?", c) >= 0
}

// Path renders a path, which may end in a query, in its escaped form. A value stays within its segment or parameter.
func (t *Text) Path(scope *Scope) (string, error) {
	if text, ok := t.Constant(); ok {
		return EscapeLiteral(text), nil
	}
	pieces, err := t.Pieces(scope)
	if err != nil {
		return "", err
	}
	return t.joinPath(pieces)
}

func (t *Text) joinPath(pieces []Piece) (string, error) {
	var joined strings.Builder
	var valueStarts []int
	for _, piece := range pieces {
		if piece.Value == nil {
			joined.WriteString(EscapeLiteral(piece.Text))
			continue
		}
		valueStarts = append(valueStarts, joined.Len())
		joined.WriteString(Escape(piece.Text))
	}
	path, _, _ := strings.Cut(joined.String(), "?")
	for _, start := range valueStarts {
		if start > len(path) {
			break
		}
		segment, _, _ := strings.Cut(path[strings.LastIndexByte(path[:start], '/')+1:], "/")
		if plain, _ := url.PathUnescape(segment); leavesItsPlace(plain) {
			return "", fmt.Errorf("%s: a path segment comes out as %.200q, which would name another address; give another value", t.field, plain)
		}
	}
	return joined.String(), nil
}

// leavesItsPlace reports whether a segment names its parent or something above that.
// It looks within, because many servers and proxies decode slashes before they resolve dots.
func leavesItsPlace(segment string) bool {
	named := false
	for part := range strings.FieldsFuncSeq(segment, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part == ".." {
			return true
		}
		named = named || part != "."
	}
	return !named
}

// URL renders an address. An expression at its start is taken as an address itself;
// later values stay within the host, the path segment or the parameter that they land in.
func (t *Text) URL(scope *Scope) (string, error) {
	pieces, err := t.Pieces(scope)
	if err != nil {
		return "", err
	}
	var start string
	for i, piece := range pieces {
		_, afterScheme, absolute := strings.Cut(start, "://")
		switch {
		case piece.Value == nil && strings.HasPrefix(piece.Text, "/") && afterScheme != "":
			start = strings.TrimSuffix(start, "/") + piece.Text
		case piece.Value == nil:
			start += piece.Text
		case i == 0:
			start = strings.TrimSpace(piece.Text)
		case !absolute:
			return t.joinPath(append([]Piece{{Text: start}}, pieces[i:]...))
		case strings.ContainsAny(afterScheme, "/?"):
			cut := len(start) - len(afterScheme) + strings.IndexAny(afterScheme, "/?")
			path, err := t.joinPath(append([]Piece{{Text: start[cut:]}}, pieces[i:]...))
			return start[:cut] + path, err
		case strings.ContainsAny(piece.Text, `/?#@\`):
			return "", fmt.Errorf(`%s: a value that lands in the host holds one of / ? # @ \; put the whole address in one value`, t.field)
		default:
			start += strings.TrimSpace(piece.Text)
		}
	}
	return start, nil
}

// Header is Optional for a header's value. It drops the line break that ends a value read from a file.
func (t *Text) Header(scope *Scope) (text string, present bool, err error) {
	text, present, err = t.Optional(scope)
	if text = strings.TrimSpace(text); !httpguts.ValidHeaderFieldValue(text) {
		return "", false, fmt.Errorf("%s: the value holds a line break or another control character, which a header cannot carry", t.field)
	}
	return text, present, err
}

// Document renders a body of the given media type, with values escaped for XML, JSON or a form.
// A Whole template is the document itself, and is not escaped.
func (t *Text) Document(scope *Scope, mediaType string) ([]byte, error) {
	pieces, err := t.Pieces(scope)
	var document strings.Builder
	inString := false
	for _, piece := range pieces {
		text := piece.Text
		switch {
		case piece.Value == nil || t.Whole():
			inString = inString != (strings.Count(jsonEscapes.Replace(text), `"`)%2 == 1)
		case strings.HasSuffix(mediaType, "xml") || mediaType == "text/html":
			err, text = xml.EscapeText(&document, []byte(text)), ""
		case mediaType == "application/x-www-form-urlencoded":
			text = Escape(text)
		case strings.HasSuffix(mediaType, "json") && inString:
			quoted := wire.AppendText(nil, text)
			text = string(quoted[1 : len(quoted)-1])
		case strings.HasSuffix(mediaType, "json") && piece.Value.kind == KindString:
			text = string(wire.AppendText(nil, text))
		}
		document.WriteString(text)
	}
	return []byte(document.String()), err
}

var jsonEscapes = strings.NewReplacer(`\\`, "", `\"`, "")
