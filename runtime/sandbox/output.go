package sandbox

import (
	"bytes"
	"strings"
	"sync"
)

// Text is masked before it is cut to size, and far more is kept than shown, so that no cut reveals half a secret.
const (
	keptBytes = 32 << 10
	lineBytes = 8 << 10
	tailBytes = 2 << 10
)

// Lines is a writer that hands on each line that is not empty, masked and cut to 8 KiB.
// A carriage return ends a line too, as in a progress bar.
type Lines struct {
	// Mask may be nil.
	Mask func(string) string
	Each func(line string)

	partial []byte
}

// Write implements io.Writer.
func (l *Lines) Write(p []byte) (int, error) {
	for rest := p; ; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			l.keep(rest)
			return len(p), nil
		}
		l.keep(rest[:end])
		l.Flush()
		rest = rest[end+1:]
	}
}

func (l *Lines) keep(p []byte) {
	l.partial = append(l.partial, p[:min(len(p), keptBytes-len(l.partial))]...)
}

// Flush hands on a last line that has no end.
func (l *Lines) Flush() {
	if len(l.partial) > 0 {
		line := masked(l.Mask, l.partial)
		l.partial = l.partial[:0]
		l.Each(strings.ToValidUTF8(line[:min(len(line), lineBytes)], "\uFFFD"))
	}
}

// Tail is a writer that keeps the end of what it is given. It is safe for concurrent use.
type Tail struct {
	// Mask may be nil.
	Mask func(string) string

	mu   sync.Mutex
	kept []byte
}

// Write implements io.Writer.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keptBytes {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keptBytes:]...)
	}
	return len(p), nil
}

// String returns the last 2 KiB, masked.
func (t *Tail) String() string {
	t.mu.Lock()
	text := strings.TrimSpace(masked(t.Mask, t.kept))
	t.mu.Unlock()
	if len(text) > tailBytes {
		return "…" + strings.ToValidUTF8(text[len(text)-tailBytes:], "")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func masked(mask func(string) string, text []byte) string {
	if mask == nil {
		return string(text)
	}
	return mask(string(text))
}
