package peer

import (
	"net/http"
	"sync"
	"time"
)

const (
	copyBufferSize = 8 << 10 // a forwarded stream holds one for as long as it is open
	stallTimeout   = time.Minute
)

var copyBufferPool = sync.Pool{New: func() any { return new([copyBufferSize]byte) }}

type copyBuffers struct{}

func (copyBuffers) Get() []byte       { return copyBufferPool.Get().(*[copyBufferSize]byte)[:] }
func (copyBuffers) Put(buffer []byte) { copyBufferPool.Put((*[copyBufferSize]byte)(buffer)) }

// pacedWriter gives up on a client that stops reading a forwarded response.
type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	if err := w.control.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(p)
}

// Unwrap lets the proxy flush.
func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
