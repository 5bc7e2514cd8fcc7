package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Text is a compiled text template. It is safe for concurrent use.
type Text struct {
	field string
	parts []part
}

// part is literal text, or an expression.
type part struct {
	literal    string
	expression *expression
}

// Text compiles the template in a field below the compiler's own.
func (c Compiler) Text(field, source string) *Text {
	t := &Text{field: c.At(field).field}
	for source != "" {
		literal, rest, found := cutLiteral(source)
		if literal != "" {
			t.parts = append(t.parts, part{literal: literal})
		}
		if !found {
			break
		}
		end := closingBrace(rest)
		if end < 0 {
			c.Problemf(field, "${%.40s has no closing brace; write $${ for a literal ${", rest)
			break
		}
		if x, err := c.Env.compile(rest[:end]); err != nil {
			c.Problemf(field, "${%.200s}: %v", rest[:end], err)
		} else {
			t.parts = append(t.parts, part{expression: x})
			c.found.uses.add(x.references)
		}
		source = rest[end+1:]
	}
	if declared := c.found.serverValues; declared != nil {
		for _, use := range t.Uses().ServerValues {
			if !use.Optional && !slices.Contains(declared, use.Name) {
				c.Problemf(field, "the server has no value %q; add it to spec.values", use.Name)
			}
		}
	}
	return t
}

// cutLiteral returns the text before the next expression, and what follows its ${.
func cutLiteral(source string) (literal, rest string, found bool) {
	var text strings.Builder
	for {
		literal, source, found = strings.Cut(source, "${")
		text.WriteString(literal)
		if !found || !strings.HasSuffix(literal, "$") {
			return text.String(), source, found
		}
		text.WriteByte('{')
	}
}

// closingBrace finds the end of an expression, past its own braces and strings, or returns -1.
func closingBrace(source string) int {
	for i, depth := 0, 0; i < len(source); i++ {
		switch source[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return i
			}
		case '"', '\'':
			i = endOfString(source, i)
		}
	}
	return -1
}

// endOfString returns the index of the last byte of the CEL string that opens at start.
func endOfString(source string, start int) int {
	quote := source[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[start:], triple) {
		quote = triple
	}
	raw := start > 0 && (source[start-1] == 'r' || source[start-1] == 'R')
	for i := start + len(quote); i < len(source); i++ {
		if strings.HasPrefix(source[i:], quote) {
			return i + len(quote) - 1
		}
		if source[i] == '\\' && !raw {
			i++
		}
	}
	return len(source)
}

// Empty reports whether the template has nothing in it.
func (t *Text) Empty() bool { return len(t.parts) == 0 }

// Whole reports whether the template is one expression and nothing else.
func (t *Text) Whole() bool { return len(t.parts) == 1 && t.parts[0].expression != nil }

// Constant returns the text of a template that has no expressions.
func (t *Text) Constant() (text string, ok bool) {
	if len(t.parts) == 0 {
		return "", true
	}
	return t.parts[0].literal, len(t.parts) == 1 && !t.Whole()
}

// Uses returns what the template names.
func (t *Text) Uses() Uses {
	var uses Uses
	for _, p := range t.parts {
		if p.expression != nil {
			uses.add(p.expression.references)
		}
	}
	return uses
}

// Piece is a part of a template after evaluation.
type Piece struct {
	Text string
	// Value is what an expression gave. It is nil for the template's own text.
	Value *Value
}

var errNull = errors.New("the value is null, and text is needed here")

// Pieces evaluates the template for a caller that treats values and literal text differently.
// An absent argument is an error, and so is null.
func (t *Text) Pieces(scope *Scope) ([]Piece, error) {
	pieces := make([]Piece, len(t.parts))
	for i, p := range t.parts {
		if pieces[i].Text = p.literal; p.expression == nil {
			continue
		}
		value, err := p.expression.eval(scope)
		if err == nil && value.kind == KindNull {
			err = errNull
		}
		if err == nil {
			pieces[i].Value = value
			pieces[i].Text, err = value.Text()
		}
		if err != nil {
			return nil, t.failure(p.expression, err)
		}
	}
	return pieces, nil
}

func (t *Text) failure(x *expression, err error) error {
	return fmt.Errorf("%s: %w", strings.TrimSpace(fmt.Sprintf("%s ${%.200s}", t.field, x.source)), err)
}

// Render returns the text with nothing escaped. An absent argument is an error, and so is null.
func (t *Text) Render(scope *Scope) (string, error) {
	if text, ok := t.Constant(); ok {
		return text, nil
	}
	pieces, err := t.Pieces(scope)
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return text.String(), err
}

// Value evaluates the template. A Whole one keeps its type, and gives nil if it names an absent argument.
func (t *Text) Value(scope *Scope) (*Value, error) {
	if !t.Whole() {
		text, err := t.Render(scope)
		return String(text), err
	}
	value, err := t.parts[0].expression.eval(scope)
	if err != nil && !leftOut(err) {
		return nil, t.failure(t.parts[0].expression, err)
	}
	return value, nil
}

// Optional is Render for a field that can be left out: a Whole template that names an absent argument, or is null.
func (t *Text) Optional(scope *Scope) (text string, present bool, err error) {
	value, err := t.Value(scope)
	if err != nil || value == nil || value.kind == KindNull {
		return "", false, err
	}
	text, err = value.Text()
	return text, err == nil, err
}
