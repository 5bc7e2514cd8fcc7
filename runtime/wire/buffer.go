package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// ErrTooLarge is the error for a message above MaxMessage.
var ErrTooLarge = fmt.Errorf("the message is larger than the limit of %d MiB; move large data as a file", MaxMessage>>20)

// Buffer is pooled room for one message.
type Buffer struct{ Bytes []byte }

var buffers = sync.Pool{New: func() any { return &Buffer{Bytes: make([]byte, 0, 1024)} }}

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer { return buffers.Get().(*Buffer) }

// Release returns the buffer to the pool. Nothing may point into it afterwards.
func (b *Buffer) Release() {
	const worthKeeping = 4 << 20
	if cap(b.Bytes) <= worthKeeping {
		b.Bytes = b.Bytes[:0]
		buffers.Put(b)
	}
}

// ReadAll replaces the contents with all of r, whose stated size is negative if unknown.
// Room grows with what arrives, so a stated size alone costs no memory.
func (b *Buffer) ReadAll(r io.Reader, size int64) error {
	if size > MaxMessage {
		return ErrTooLarge
	}
	b.Bytes = b.Bytes[:0]
	for {
		if len(b.Bytes) == cap(b.Bytes) {
			more := len(b.Bytes) + 1
			if left := int(size) - len(b.Bytes); left >= 0 {
				more = min(left+1, 16*more)
			}
			b.Bytes = slices.Grow(b.Bytes, more)
		}
		n, err := r.Read(b.Bytes[len(b.Bytes):cap(b.Bytes)])
		b.Bytes = b.Bytes[:len(b.Bytes)+n]
		switch {
		case len(b.Bytes) > MaxMessage:
			return ErrTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// ReadLine replaces the contents with the next line of r, without its line break.
// It skips the rest of a line above MaxMessage, and returns ErrTooLarge with the line's start.
func (b *Buffer) ReadLine(r *bufio.Reader) error {
	const longest = MaxMessage + len("\r\n")
	b.Bytes = b.Bytes[:0]
	for {
		part, err := r.ReadSlice('\n')
		if len(b.Bytes) <= longest {
			b.Bytes = append(b.Bytes, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && (len(b.Bytes) == 0 || !errors.Is(err, io.EOF)) {
			return err
		}
		if b.Bytes = bytes.TrimRight(b.Bytes, "\r\n"); len(b.Bytes) > MaxMessage {
			return ErrTooLarge
		}
		return nil
	}
}
