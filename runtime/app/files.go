package app

import (
	"cmp"
	"fmt"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
)

// files is the file store and its links, which outlive snapshots.
type files struct{ links *link.Service }

func (a *App) startFiles() {
	store := filestore.New(a.options.FilesDir, a.log)
	store.SpoolDir = a.options.WorkDir
	a.files.links = &link.Service{Store: store, Tenants: a.tenants, Ring: a.ring, Recorder: a.recorder, Log: a.log, Peers: a.peers}
	a.background.Go(func() { a.files.links.Run(a.life) })
}

// loadFiles never fails: a bucket that cannot be used stops only the tools that need files.
func (a *App) loadFiles(_, next *generation) error {
	next.api[layout.UploadsPath], next.api[layout.DownloadsPath] = a.files.links, a.files.links
	settings, err := withPlainCABundle(next.snapshot.Program.Files, &next.snapshot.Server)
	if next.filesErr = cmp.Or(err, a.files.links.Store.Configure(settings, &next.snapshot.Server)); next.filesErr != nil {
		a.log.Error("files do not work", "error", next.filesErr)
	}
	return nil
}

func (a *App) filesReport(current *generation) snapshot.FilesReport {
	if current.filesErr != nil {
		return snapshot.FilesReport{Problem: current.filesErr.Error()}
	}
	problem, known := a.files.links.Store.Health()
	return snapshot.FilesReport{Pending: !known, Problem: problem}
}

func withPlainCABundle(settings *snapshot.Files, server *snapshot.Server) (*snapshot.Files, error) {
	if settings == nil || settings.S3 == nil {
		return settings, nil
	}
	compiler := expr.NewCompiler(expr.Env{NoTenant: true}).At("files.s3")
	template := backend.CompileCABundle(compiler, settings.S3.CABundle)
	if err := compiler.Err(); err != nil {
		return nil, err
	}
	bundle, err := template.Render(expr.ServerScope(server))
	if err != nil {
		return nil, fmt.Errorf("files.s3.caBundle: %w", err)
	}
	plain, s3 := *settings, *settings.S3
	plain.S3, s3.CABundle = &s3, bundle
	return &plain, nil
}
