// Package wire reads and writes JSON-RPC envelopes. It checks syntax and finds
// members without decoding them, so whatever is relayed stays the same bytes.
package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

const (
	// MaxMessage is the size limit of one JSON-RPC message, in bytes.
	MaxMessage = 16 << 20
	// MaxDepth is how deeply JSON may nest.
	MaxDepth = 128
	// MaxFields is how many members a message, its params or its result, or a part such as _meta may have.
	MaxFields = 1000
)

var (
	errTooDeep   = fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxDepth)
	errTruncated = errors.New("the JSON ends too early")
	errNotUTF8   = errors.New("the JSON is not UTF-8")
)

// scanner adds the grammar and the depth limit to a tokenizer that checks single tokens only.
type scanner struct {
	tokens json.Tokenizer
	data   []byte
	// most bounds the members or items that are collected, each of which takes ten times its least size. Zero is no bound.
	most int
}

// scan calls read on the first token of data, and checks that read consumes all the rest.
func (s *scanner) scan(data []byte, read func() error) error {
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	s.data = data
	s.tokens.Reset(data)
	if err := s.next(); err != nil {
		return err
	}
	if err := read(); err != nil {
		return err
	}
	if s.tokens.Next() || s.tokens.Err != nil {
		return s.unexpected()
	}
	return nil
}

func (s *scanner) next() error {
	switch {
	case s.tokens.Next():
		return nil
	case s.tokens.Err != nil:
		return s.unexpected()
	}
	return errTruncated
}

// unexpected gives the position only: the tokenizer's own errors quote the input, which may be secret.
func (s *scanner) unexpected() error {
	return fmt.Errorf("the JSON has a syntax error near byte %d", s.offset())
}

func (s *scanner) offset() int { return len(s.data) - s.tokens.Remaining() }

// value consumes the value that starts at the current token, inside depth containers.
func (s *scanner) value(depth int) error {
	switch s.tokens.Delim {
	case 0:
		return nil
	case '{':
		return s.object(depth, func([]byte) error { return s.value(depth + 1) })
	case '[':
		return s.list(depth, ']', func() error { return s.value(depth + 1) })
	}
	return s.unexpected()
}

// raw is value, and returns the bytes consumed.
func (s *scanner) raw(depth int) ([]byte, error) {
	start := s.start()
	if err := s.value(depth); err != nil {
		return nil, err
	}
	return s.since(start), nil
}

func (s *scanner) start() int { return s.offset() - len(s.tokens.Value) }

// since caps the slice, so that appending to a member cannot overwrite its neighbour.
func (s *scanner) since(start int) []byte { return s.data[start:s.offset():s.offset()] }

// list consumes a container, calling item at the first token of each item.
func (s *scanner) list(depth int, closer json.Delim, item func() error) error {
	if depth >= MaxDepth {
		return errTooDeep
	}
	if err := s.next(); err != nil || s.tokens.Delim == closer {
		return err
	}
	for {
		if err := item(); err != nil {
			return err
		}
		if err := s.next(); err != nil || s.tokens.Delim == closer {
			return err
		}
		if err := s.skip(','); err != nil {
			return err
		}
	}
}

// object consumes an object, calling member with the quoted key at the first token of each value.
func (s *scanner) object(depth int, member func(key []byte) error) error {
	return s.list(depth, '}', func() error {
		key := s.tokens.Value
		if !key.String() {
			return s.unexpected()
		}
		if err := s.next(); err != nil {
			return err
		}
		if err := s.skip(':'); err != nil {
			return err
		}
		return member(key)
	})
}

func (s *scanner) skip(delim json.Delim) error {
	if s.tokens.Delim != delim {
		return s.unexpected()
	}
	return s.next()
}

// members consumes an object and appends its members to dst.
func (s *scanner) members(dst Object, depth int) (Object, error) {
	err := s.object(depth, func(key []byte) error {
		value, err := s.raw(depth + 1)
		dst = append(dst, Member{Key: unquote(key), Value: value})
		return cmp.Or(err, s.checkCount(len(dst)))
	})
	return dst, err
}

func (s *scanner) checkCount(collected int) error {
	if s.most > 0 && collected > s.most {
		return fmt.Errorf("an object or a list has more than the limit of %d entries", s.most)
	}
	return nil
}

// unquote returns the text of a valid JSON string, without copying when it has no escapes.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1 : len(quoted)-1]
	}
	return json.RawValue(quoted).AppendUnquote(make([]byte, 0, len(quoted)))
}

// Check reports why data is not one UTF-8 JSON value within the depth limit.
func Check(data []byte) error {
	var s scanner
	return s.scan(data, func() error { return s.value(0) })
}
