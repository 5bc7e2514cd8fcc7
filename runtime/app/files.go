package app

import (
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/link"
)

// files is the file store and its links, which outlive snapshots.
type files struct{ links *link.Service }

func (a *App) startFiles() {
	store := filestore.New(a.options.FilesDir, a.log)
	a.files.links = &link.Service{Store: store, Tenants: a.tenants, Ring: a.ring, Recorder: a.recorder, Log: a.log, Peers: a.peers}
	a.background.Go(func() { store.Run(a.life) })
}

func (a *App) loadFiles(_, next *generation) error {
	next.api[layout.UploadsPath], next.api[layout.DownloadsPath] = a.files.links, a.files.links
	return a.files.links.Store.Configure(next.snapshot.Program.Files, &next.snapshot.Server)
}
