package image

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	// User is numeric so that the kubelet can tell that it is not root.
	User         = "65532:65532"
	certificates = "etc/ssl/certs/ca-certificates.crt"
)

// OfProgram returns an image that runs one static program, from /, and trusts the public certificate authorities.
func OfProgram(tag, arch, program string) (Image, error) {
	code, err := os.ReadFile(program)
	if err != nil {
		return Image{}, err
	}
	name := filepath.Base(program)
	return Image{
		Tag: tag, Arch: arch,
		Config: v1.Config{User: User, Entrypoint: []string{"/" + name}, WorkingDir: "/"},
		Root: fstest.MapFS{
			name:         {Data: code, Mode: 0o755},
			certificates: {Data: publicRoots()},
			"etc/passwd": {Data: []byte("nonroot:x:" + User + ":nonroot:/tmp:/sbin/nologin\n")},
		},
	}, nil
}

// publicRoots leaves out the authorities that are trusted only with a constraint, which PEM cannot express.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
