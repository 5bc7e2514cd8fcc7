package peer

import (
	"errors"
	"io"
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

// pacedBody lets a forwarded upload outlast the server's read timeout, for as long as bytes keep coming.
type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

func (b *pacedBody) Read(p []byte) (int, error) {
	// After the body, net/http watches the connection itself, and a deadline would cancel the request.
	if b.ended {
		return 0, io.EOF
	}
	if err := b.control.SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	n, err := b.ReadCloser.Read(p)
	b.ended = errors.Is(err, io.EOF)
	return n, err
}
