package local

import (
	"io/fs"
	"maps"
	"os"
)

// stamps tell whether files have changed without reading them. They are polled, since that sees alike
// a rename, a swapped symlink, a bind mount and a network disk, and takes none of a user's few inotify
// instances, of which a process for each chat would soon run out.
type stamps map[string]fs.FileInfo

func stampsOf(names []string) stamps {
	found := make(stamps, len(names))
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			found[name] = info
		}
	}
	return found
}

func (s stamps) equal(other stamps) bool { return maps.EqualFunc(s, other, sameStamp) }

func sameStamp(a, b fs.FileInfo) bool {
	return a != nil && b != nil && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}

// shrankFrom reports whether a file is shorter than before, or gone.
func (s stamps) shrankFrom(before stamps) bool {
	for name, old := range before {
		if now, found := s[name]; !found || now.Size() < old.Size() {
			return true
		}
	}
	return false
}
