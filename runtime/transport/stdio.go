package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"evamcp.dev/operator/runtime/gateway"
	"evamcp.dev/operator/runtime/wire"
)

const stdioBuffer = 64 << 10

var errNotRead = errors.New("the client stopped reading standard output")

// lineSink writes a message to a line.
type lineSink struct {
	out *bufio.Writer
	end context.CancelCauseFunc
}

func (s lineSink) write(message []byte) error {
	_, err := s.out.Write(wire.OneLine(message))
	return errors.Join(err, s.out.WriteByte('\n'), s.out.Flush())
}

func (s lineSink) abort() { s.end(errNotRead) }

// ServeStdio serves one chat until ctx ends, or until in ends and its requests have been answered.
// The tenants come from getenv.
func ServeStdio(ctx context.Context, g *gateway.Gateway, in io.Reader, out io.Writer, getenv func(string) string) error {
	claims, refusal := g.AdmitProcess(getenv)
	if refusal != nil {
		return refusal
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	session := g.Begin(gateway.Stdio, claims)
	// A tenant that is not there is refused on each request, where the client can show why.
	_, _ = g.Check(&session)
	conn := newConnection(ctx, g, session, &outbox{sink: lineSink{bufio.NewWriterSize(out, stdioBuffer), end}})
	defer conn.close()
	g.OpenStream(&session, quietUntilHandshake{conn})

	go func() {
		if err := readLines(conn, bufio.NewReaderSize(in, stdioBuffer)); !errors.Is(err, io.EOF) {
			end(fmt.Errorf("read standard input: %w", err))
		}
		<-conn.windDown()
		end(nil)
	}()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func readLines(conn *connection, in *bufio.Reader) error {
	for {
		line := wire.NewBuffer()
		err := line.ReadLine(in)
		switch {
		case errors.Is(err, wire.ErrTooLarge):
			conn.out.Post(wire.AppendError(nil, wire.LeadingID(line.Bytes), conn.gateway.Refuse(wire.Errorf(wire.CodeInvalidRequest, "%v", err))))
		case err != nil:
			return err
		case len(bytes.TrimSpace(line.Bytes)) > 0:
			if refusal := conn.receive(line, nil, nil); refusal != nil {
				conn.out.Post(wire.AppendError(nil, nil, refusal))
			}
		}
	}
}

// quietUntilHandshake keeps unasked-for notifications from a stateless client, which opts in with subscriptions/listen.
type quietUntilHandshake struct{ conn *connection }

func (q quietUntilHandshake) Post(message []byte) bool {
	return q.conn.greeted.Load() && q.conn.out.Post(message)
}
