package filestore

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// startFlush is only a hint: the sync that follows reports any failure.
func startFlush(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// syncDir makes a new name outlast a power cut. Some network file systems have no such call, and need none.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = dir.Sync(); errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}
