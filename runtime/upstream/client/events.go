package client

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

// event is a server-sent event that has data.
type event struct {
	name   string
	data   []byte
	buffer *wire.Buffer // holds data
}

// cursor is where a stream of events can be resumed, and after how long.
type cursor struct {
	lastID string
	retry  time.Duration
}

// events reads a stream of server-sent events.
type events struct {
	source meter
	lines  *bufio.Reader
	cursor *cursor
}

var eventReaders = sync.Pool{New: func() any { return &events{lines: bufio.NewReaderSize(nil, 16<<10)} }}

func newEvents(body io.Reader, at *cursor) *events {
	e := eventReaders.Get().(*events)
	e.source, e.cursor = meter{Reader: body, limit: wire.MaxMessage + pipeBuffer}, at
	e.lines.Reset(&e.source)
	return e
}

func (e *events) release() {
	e.source.Reader, e.cursor = nil, nil
	eventReaders.Put(e)
}

// next returns the next event that has data. The caller takes over its buffer.
func (e *events) next() (event, error) {
	var next event
	e.source.read = 0
	// Wait first, so that an idle stream holds no buffer.
	if _, err := e.lines.Peek(1); err != nil {
		return event{}, err
	}
	line := wire.NewBuffer()
	defer func() { line.Release() }()
	for {
		if err := line.ReadLine(e.lines); errors.Is(err, wire.ErrTooLarge) {
			return event{}, wire.ErrTooLarge
		} else if err != nil {
			return event{}, err
		}
		field, value, _ := bytes.Cut(line.Bytes, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line.Bytes) == 0 && len(bytes.TrimSpace(next.data)) > 0:
			return next, nil
		case len(line.Bytes) == 0:
			next, e.source.read = event{}, 0
		case string(field) != "data":
			e.note(&next, string(field), value)
		case next.buffer == nil:
			next.buffer, next.data, line = line, value, wire.NewBuffer() // the usual single line is not copied
		default:
			next.data = append(append(next.data, '\n'), value...)
		}
	}
}

func (e *events) note(next *event, field string, value []byte) {
	switch field {
	case "event":
		next.name = string(value)
	case "id":
		e.cursor.lastID = string(value)
	case "retry":
		if millis, err := strconv.ParseUint(string(value), 10, 31); err == nil {
			e.cursor.retry = time.Duration(millis) * time.Millisecond
		}
	}
}

// relay hands the stream's messages to the connection, until the stream ends or origin has its reply.
func (e *events) relay(c *Conn, origin *call) error {
	for origin == nil || len(origin.reply) == 0 {
		next, err := e.next()
		if err != nil {
			return err
		}
		if next.name == "" || next.name == "message" {
			_ = c.receive(next.buffer, next.data, origin) // it has logged the event, or failed the call
		} else {
			c.countNoise(1)
		}
	}
	return nil
}
