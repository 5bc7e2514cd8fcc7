package sandbox

import (
	"errors"
	"io"
	"os"
)

// pipes makes a child's standard streams. Those of os/exec will not do: its Wait closes
// them before all is read, and waits for grandchildren that only we can end.
type pipes struct {
	theirs []*os.File
	err    error
}

func (p *pipes) input(stream *io.Reader) *os.File {
	theirs, ours, err := os.Pipe()
	*stream, p.theirs, p.err = theirs, append(p.theirs, theirs), errors.Join(p.err, err)
	return ours
}

func (p *pipes) output(stream *io.Writer) *os.File {
	ours, theirs, err := os.Pipe()
	*stream, p.theirs, p.err = theirs, append(p.theirs, theirs), errors.Join(p.err, err)
	return ours
}

// closeAll closes files that hold no unwritten data, and that may be nil or closed already.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
