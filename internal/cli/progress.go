package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"evamcp.dev/operator/internal/cli/eva"
)

// progress shows how long work is going: in place on a terminal, and otherwise a line at a time.
type progress struct {
	out     io.Writer
	columns int // 0 if out is no terminal

	mu    sync.Mutex
	shown string
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out}
	if file, ok := out.(*os.File); ok {
		p.columns, _, _ = term.GetSize(int(file.Fd())) // fails for a pipe or a file
	}
	return p
}

func (p *progress) showf(format string, args ...any) {
	line := printable(eva.Excerpt(fmt.Sprintf(format, args...)))
	p.mu.Lock()
	defer p.mu.Unlock()
	if line == p.shown {
		return
	}
	p.shown = line
	if p.columns > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%-*.*s", p.columns-1, p.columns-1, line)
	} else {
		_, _ = fmt.Fprintln(p.out, line)
	}
}

// clear makes room for other output.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.columns > 0 && p.shown != "" {
		_, _ = fmt.Fprintf(p.out, "\r%*s\r", p.columns-1, "")
	}
	p.shown = ""
}

// meter reports a transfer of size bytes, or -1, as it is read. A short one shows nothing.
func (p *progress) meter(from io.Reader, label string, size int64) io.Reader {
	every := 2 * time.Second
	if p.columns > 0 {
		every = 200 * time.Millisecond
	}
	return &meter{from: from, progress: p, label: label, size: size, every: every, next: time.Now().Add(every)}
}

type meter struct {
	from       io.Reader
	progress   *progress
	label      string
	size, done int64
	every      time.Duration
	next       time.Time
}

func (m *meter) Read(buffer []byte) (int, error) {
	n, err := m.from.Read(buffer)
	m.done += int64(n)
	if now := time.Now(); now.After(m.next) {
		m.next = now.Add(m.every)
		if m.size > 0 {
			m.progress.showf("%s: %s of %s (%d%%)", m.label, byteSize(m.done), byteSize(m.size), 100*m.done/m.size)
		} else {
			m.progress.showf("%s: %s", m.label, byteSize(m.done))
		}
	}
	return n, err
}

func byteSize(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
