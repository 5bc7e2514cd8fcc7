package local

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxHiddenFiles is how many manifests of a folder are hidden one by one, which leaves a script
// beside them readable. Each adds to the cost of starting a child, so a larger folder is hidden whole.
const maxHiddenFiles = 100

func (p *Project) hidden() []string {
	paths := []string{p.store.Root}
	files := slices.Concat(slices.Collect(maps.Keys(p.current.stamps)), slices.Collect(maps.Keys(p.awaited)))
	if len(files) <= maxHiddenFiles {
		for _, file := range files {
			link, _ := filepath.Abs(file) // a link is hidden too, for when it is given another target
			paths = append(paths, cmp.Or(link, file))
		}
	}
	for i, file := range files {
		files[i] = resolved(file)
	}
	for _, name := range p.options.Paths.Names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			continue
		}
		folder := resolved(name)
		outside := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return strings.HasPrefix(file, folder+string(filepath.Separator)) })
		if len(files)-len(outside) > maxHiddenFiles {
			paths, files = append(paths, folder), outside
		}
	}
	for _, file := range files {
		// Editors leave copies under these names.
		paths = append(paths, file, file+"~", filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+".swp"))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// resolved is where a path really leads, as far as that can be told.
func resolved(path string) string {
	absolute, _ := filepath.Abs(path)
	target, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(target, absolute, path)
}
