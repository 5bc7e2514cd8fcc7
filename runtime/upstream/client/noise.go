package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

// A server floods if it sends this many lines or messages within the window, and no reply among them.
const (
	floodLines  = 100_000
	floodWindow = 10 * time.Second
	// floodLineSize is how many bytes of output that is not a message count as one line.
	floodLineSize = 1 << 10
)

var errFlood = fmt.Errorf("it flooded its output: over %d lines or messages within %v, and no reply", floodLines, floodWindow)

// noise is what a server has sent besides replies.
type noise struct {
	count int
	since time.Time
	// last is the newest line that was not a message, and lastID the newest call at that time.
	last   string
	lastID uint64
}

func (c *Conn) countNoise(lines int) {
	c.mu.Lock()
	if now := time.Now(); c.noise.count == 0 || now.Sub(c.noise.since) > floodWindow {
		c.noise.count, c.noise.since = 0, now
	}
	c.noise.count += lines
	flooded := c.noise.count > floodLines
	c.mu.Unlock()
	if flooded {
		c.End(errFlood)
	}
}

func (c *Conn) noiseSince(id uint64) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.noise.lastID < id:
		return ""
	case c.audience.plural:
		return "(see the log)" // it may be another chat's
	}
	return c.noise.last
}

func unreadable(cause error) error {
	// The cause is kept as text: a *wire.Error in the chain would pass for the server's own answer.
	return errors.New("its reply cannot be read: " + cause.Error())
}

// replyStart matches how JSON-RPC libraries begin a response, and captures the id if that comes first.
var replyStart = regexp.MustCompile(`\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*|"id"\s*:\s*(\d+)\s*,\s*)*"(?:result|error)"\s*:`)

// skip handles output that is not a message. A banner is only logged. A damaged reply fails its call.
func (c *Conn) skip(line []byte, cause error, origin *call) {
	const longestQuote = 512
	c.countNoise(1 + len(line)/floodLineSize)
	if bytes.Contains(line, []byte(`"jsonrpc"`)) || len(line) > wire.MaxMessage {
		c.options.Noise([]byte(cause.Error())) // not the line: it may hold a result
		if start := replyStart.FindSubmatch(line[:min(len(line), floodLineSize)]); start != nil {
			c.blame(start[1], cause, origin)
		}
		return
	}
	c.options.Noise(line)
	quote := "(a long line)" // a cut one could end in a part of a secret, which masking would miss
	if len(line) <= longestQuote {
		quote = string(line)
	}
	c.mu.Lock()
	c.noise.last, c.noise.lastID = quote, c.lastID
	c.mu.Unlock()
}

// lostReply is a damaged reply that shows no id. It belongs to the suspect that no other reply comes for.
type lostReply struct {
	suspects []uint64
	cause    error
}

func (c *Conn) blame(id []byte, cause error, origin *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if origin == nil && id == nil {
		lost := lostReply{cause: cause}
		for id, call := range c.calls {
			if !call.endless && len(call.reply) == 0 {
				lost.suspects = append(lost.suspects, id)
			}
		}
		c.lost = append(c.lost, lost)
		c.clear(0)
		return
	}
	if origin == nil {
		origin = c.callWithID(id)
	}
	if origin != nil {
		origin.cancel(cause)
	}
}

// clear takes a finished call off the suspects, and fails any that is left alone. The caller holds c.mu.
func (c *Conn) clear(id uint64) {
	for i := range c.lost {
		lost := &c.lost[i]
		lost.suspects = slices.DeleteFunc(lost.suspects, func(suspect uint64) bool { return suspect == id })
		if len(lost.suspects) == 1 {
			c.calls[lost.suspects[0]].cancel(lost.cause)
		}
	}
	c.lost = slices.DeleteFunc(c.lost, func(lost lostReply) bool { return len(lost.suspects) <= 1 })
}

// meter fails a reader that gives more than its limit between two resets, as a line that never ends does.
type meter struct {
	io.Reader
	limit, read int
}

var errEndless = fmt.Errorf("it sent a line that does not end: %w", wire.ErrTooLarge)

func (m *meter) Read(p []byte) (int, error) {
	if m.read > m.limit {
		return 0, errEndless
	}
	n, err := m.Reader.Read(p)
	m.read += n
	return n, err
}
