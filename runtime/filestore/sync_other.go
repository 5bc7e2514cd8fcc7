//go:build !linux

package filestore

import "os"

func startFlush(*os.File, int64, int64) {}

func syncDir(string) error { return nil }
