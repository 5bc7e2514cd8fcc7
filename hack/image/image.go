// Package image writes container images without a container engine.
package image

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Image is a Linux image of one layer.
type Image struct {
	Tag    string
	Arch   string
	Config v1.Config
	// Root holds the image's files. They will belong to root and be readable by all; an empty /tmp is added.
	Root fs.FS
	// Uncompressed trades size for time, for an image that never leaves the machine.
	Uncompressed bool
}

// Write saves the image as `docker save` would. The same files give the same bytes.
func (i Image) Write(archive string) error {
	tag, err := name.NewTag(i.Tag, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("%q is not of the form REGISTRY/NAME:TAG: %w", i.Tag, err)
	}
	level := gzip.BestSpeed
	if i.Uncompressed {
		level = gzip.NoCompression
	}
	layer, err := tarball.LayerFromOpener(i.openLayer, tarball.WithCompressionLevel(level), tarball.WithCompressedCaching)
	if err != nil {
		return fmt.Errorf("pack the files of %s: %w", i.Tag, err)
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: i.Arch, Config: i.Config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return err
	}
	whole, err := mutate.AppendLayers(base, layer)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(archive, tag, whole)
}

func (i Image) openLayer() (io.ReadCloser, error) {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(i.writeLayer(writer)) }()
	return reader, nil
}

func (i Image) writeLayer(out io.Writer) error {
	layer := tar.NewWriter(out)
	if err := layer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777, ModTime: time.Unix(0, 0)}); err != nil {
		return err
	}
	err := fs.WalkDir(i.Root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return i.writeEntry(layer, path, entry)
	})
	return errors.Join(err, layer.Close())
}

func (i Image) writeEntry(layer *tar.Writer, path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: path, Mode: 0o755, ModTime: time.Unix(0, 0)}
	switch {
	case info.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, path+"/"
		return layer.WriteHeader(header)
	case info.Mode()&os.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = fs.ReadLink(i.Root, path); err != nil {
			return err
		}
		return layer.WriteHeader(header)
	case info.Mode()&0o100 == 0:
		header.Mode = 0o644
	}
	header.Size = info.Size()
	if err := layer.WriteHeader(header); err != nil {
		return err
	}
	file, err := i.Root.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(layer, file)
	return errors.Join(err, file.Close())
}
