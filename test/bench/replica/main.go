// Command replica is the pod's runtime with its paths and ports as flags, so that several can run on one machine.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"log/slog"
	"net/http"
	_ "net/http/pprof"
	"os"
	"path/filepath"

	"evamcp.dev/operator/runtime/app"
)

func main() {
	app.RunHelper()
	dir := flag.String("dir", "", "directory that holds the file snapshot, and gets the audit log and the files")
	addr := flag.String("addr", "", "address for clients")
	peerAddr := flag.String("peer", "", "address for other replicas")
	profile := flag.String("profile", "", "address for net/http/pprof")
	flag.Parse()
	if *profile != "" {
		go func() { log.Print(http.ListenAndServe(*profile, nil)) }()
	}
	log.Fatal(serve(*dir, *addr, *peerAddr))
}

func serve(dir, addr, peerAddr string) error {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	audit, err := os.Create(filepath.Join(dir, "audit"))
	if err != nil {
		return err
	}
	app.TuneProcess()
	runtime, err := app.New(app.Options{FilesDir: filepath.Join(dir, "files"), WorkDir: filepath.Join(dir, "work"), Self: peerAddr, Audit: audit})
	if err != nil {
		return err
	}
	runtime.Follow(filepath.Join(dir, "snapshot"))
	peers, peersErr := app.Listen(context.Background(), peerAddr)
	clients, clientsErr := app.Listen(context.Background(), addr)
	if err := errors.Join(peersErr, clientsErr); err != nil {
		return err
	}
	return runtime.Serve(context.Background(), app.Listeners{MCP: clients, Peer: peers})
}
