package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// fileWalk lists what a child left. Unlike fs.WalkDir, it reads a bounded number of
// entries, and does not block when a running child swaps a directory for a FIFO.
type fileWalk struct {
	root  *os.Root
	left  int
	files []File
}

func (w *fileWalk) add(name string) error {
	info, err := w.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		w.files = append(w.files, File{name, info})
	case info.IsDir():
		return w.addDirectory(name)
	}
	return nil
}

func (w *fileWalk) addDirectory(name string) error {
	directory, err := w.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	names, err := directory.Readdirnames(w.left + 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err := errors.Join(err, directory.Close()); err != nil {
		return err
	}
	if w.left -= len(names); w.left < 0 {
		return fmt.Errorf("the program left more than %d files and directories; have it pack them into one archive", MaxFiles)
	}
	for _, entry := range names {
		if err := w.add(path.Join(name, entry)); err != nil {
			return err
		}
	}
	return nil
}

func (w *fileWalk) sorted() []File {
	slices.SortFunc(w.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return w.files
}
