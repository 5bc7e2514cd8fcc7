package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"evamcp.dev/operator/runtime/snapshot"
)

// rereadInterval bounds the delay where a node has no inotify watches left.
const rereadInterval = time.Second

// Follow loads the snapshot at path, and then each new one until Close.
// One that cannot be read leaves the last in service, and is reported.
func (a *App) Follow(path string) {
	var events <-chan fsnotify.Event
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		context.AfterFunc(a.life, func() { _ = watcher.Close() })
		// The kubelet swaps a symbolic link in the directory.
		events, err = watcher.Events, watcher.Add(filepath.Dir(path))
	}
	if err != nil {
		a.log.Warn("the snapshot cannot be watched, so it is checked every second", "error", err)
	}
	file := snapshotFile{path: path}
	a.reload(&file)
	a.background.Go(func() {
		ticker := time.NewTicker(rereadInterval)
		defer ticker.Stop()
		for {
			select {
			case <-a.life.Done():
				return
			case <-events:
			case <-ticker.C:
			}
			a.reload(&file)
		}
	})
}

func (a *App) reload(file *snapshotFile) {
	packed, err := file.readIfChanged()
	if errors.Is(err, errUnchanged) {
		return
	}
	var s *snapshot.Snapshot
	if err == nil {
		s, err = snapshot.Decode(packed)
	}
	if err == nil {
		err = a.Load(s, snapshot.Hash(packed))
	}
	if a.noteProblem(err) != nil {
		a.log.Error("the snapshot is not in service; the last good one stays", "error", err)
		return
	}
	a.log.Info("snapshot in service", "hash", snapshot.Hash(packed), "tenants", len(s.Tenants))
}

var errUnchanged = errors.New("the snapshot has not changed")

type snapshotFile struct {
	path    string
	seen    os.FileInfo
	missing bool
}

func (f *snapshotFile) readIfChanged() ([]byte, error) {
	info, err := os.Stat(f.path)
	if err == nil && f.seen != nil && os.SameFile(info, f.seen) && info.ModTime().Equal(f.seen.ModTime()) && info.Size() == f.seen.Size() {
		return nil, errUnchanged
	}
	var packed []byte
	if err == nil {
		packed, err = os.ReadFile(f.path)
	}
	if err != nil && f.missing {
		return nil, errUnchanged
	}
	if f.seen, f.missing = info, err != nil; f.missing {
		f.seen = nil
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	return packed, nil
}
