package observe

import (
	"io"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

// Lines wait this long, or for this many bytes, so that a busy server does not pay a write for each call.
const (
	auditDelay = 20 * time.Millisecond
	auditBatch = 32 << 10
)

// auditLog writes one JSON line for each event, in the shape of slog's JSON lines.
type auditLog struct {
	mu      sync.Mutex
	out     io.Writer
	waiting []byte
	timer   *time.Timer
}

func newAuditLog(out io.Writer) *auditLog {
	a := &auditLog{out: out}
	a.timer = time.AfterFunc(auditDelay, a.flush)
	a.timer.Stop()
	return a
}

func (a *auditLog) write(event *Event, now time.Time, took time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.waiting) == 0 {
		a.timer.Reset(auditDelay)
	}
	line := now.UTC().AppendFormat(append(a.waiting, `{"time":"`...), time.RFC3339Nano)
	line = append(line, `","level":"INFO","msg":"audit"`...)
	for _, field := range [...]struct{ key, value string }{
		{`,"event":`, string(event.Kind)}, {`,"outcome":`, string(event.Outcome)}, {`,"tenant":`, event.Tenant},
		{`,"name":`, event.Name}, {`,"reason":`, event.Reason}, {`,"chat":`, event.Chat}, {`,"trace":`, event.Trace},
	} {
		if field.value != "" {
			line = wire.AppendText(append(line, field.key...), field.value)
		}
	}
	if event.Bytes > 0 {
		line = strconv.AppendInt(append(line, `,"bytes":`...), event.Bytes, 10)
	}
	line = strconv.AppendInt(append(line, `,"micros":`...), took.Microseconds(), 10)
	line = append(line, "}\n"...)
	if a.waiting = line; len(a.waiting) >= auditBatch {
		a.flushLocked()
	}
}

func (a *auditLog) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flushLocked()
}

func (a *auditLog) flushLocked() {
	if len(a.waiting) == 0 {
		return
	}
	if _, err := a.out.Write(a.waiting); err != nil {
		slog.Error("audit lines were lost", "error", err)
	}
	a.waiting = a.waiting[:0]
}
