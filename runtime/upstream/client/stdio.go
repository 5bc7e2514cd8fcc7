package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"

	"evamcp.dev/operator/runtime/wire"
)

// ErrEnded ends a connection whose server closed its input or output, as a process does when it exits.
var ErrEnded = errors.New("its process ended")

const (
	pipeBuffer  = 64 << 10
	gatherBytes = 16 << 10
	// longestSkipped is the longest line that is read past to reach the next message.
	longestSkipped = 8 * wire.MaxMessage
)

// stdio carries one message on each line.
type stdio struct {
	conn   *Conn
	input  io.WriteCloser
	output io.ReadCloser
	// queue leads to the one writer, so that a server that does not read blocks no caller for good.
	queue chan *wire.Buffer
}

// OpenStdio connects to a server through its input and output, and takes both over.
func OpenStdio(ctx context.Context, input io.WriteCloser, output io.ReadCloser, options Options) (*Conn, error) {
	c := newConn(options)
	t := &stdio{conn: c, input: input, output: output, queue: make(chan *wire.Buffer)}
	c.transport = t
	c.spawn(t.write)
	c.spawn(t.read)
	return c.open(ctx)
}

func (t *stdio) send(ctx context.Context, message *wire.Buffer, _ *call) error {
	message.Bytes = append(wire.OneLine(message.Bytes), '\n')
	select {
	case t.queue <- message:
		return nil
	case <-ctx.Done():
		message.Release()
		return NotSentError{context.Cause(ctx)}
	}
}

func (t *stdio) write() {
	for {
		select {
		case message := <-t.queue:
			t.gather(message)
			_, err := t.input.Write(message.Bytes)
			message.Release()
			if err != nil {
				// Replies that it wrote before it left are still to be read.
				pause(t.conn.life, shortestPause)
				t.conn.End(ErrEnded)
				return
			}
		case <-t.conn.Done():
			return
		}
	}
}

// gather adds the messages that are about to follow, since a write costs far more than a small message.
func (t *stdio) gather(first *wire.Buffer) {
	if len(first.Bytes) < gatherBytes && t.conn.crowded() {
		runtime.Gosched()
	}
	for len(first.Bytes) < gatherBytes {
		select {
		case next := <-t.queue:
			first.Bytes = append(first.Bytes, next.Bytes...)
			next.Release()
		default:
			return
		}
	}
}

func (t *stdio) read() {
	source := &meter{Reader: t.output, limit: longestSkipped}
	lines := bufio.NewReaderSize(source, pipeBuffer)
	for t.conn.life.Err() == nil {
		source.read = 0
		_, _ = lines.Peek(1) // so that an idle connection holds no buffer; ReadLine meets any error again
		line := wire.NewBuffer()
		switch err := line.ReadLine(lines); {
		case errors.Is(err, errEndless):
			t.conn.End(err)
		case errors.Is(err, wire.ErrTooLarge):
			t.conn.skip(line.Bytes, unreadable(err), nil)
		case err != nil:
			t.conn.End(ErrEnded)
		case len(bytes.TrimSpace(line.Bytes)) == 0:
			line.Release()
			t.conn.countNoise(1)
		default:
			_ = t.conn.receive(line, line.Bytes, nil) // it has logged the line, or failed the call
		}
	}
}

func (t *stdio) close() {
	_ = t.input.Close() // either may be closed already, if the process has ended
	_ = t.output.Close()
}
