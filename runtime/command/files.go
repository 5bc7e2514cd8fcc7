package command

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/sandbox"
)

const (
	// UploadName is the name under files of a job's own upload.
	UploadName = "upload"
	// OutDir is where a program leaves its results.
	OutDir = "out"
	inDir  = "in"
)

var fileFields = []string{"path", "name", "mimeType", "size"}

// Input is a stored file that a program reads.
type Input struct {
	// Key is its name under files.
	Key      string `json:"key"`
	Name     string `json:"name"`
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
}

// NewInput describes a stored file.
func NewInput(key string, file filestore.File) Input {
	return Input{key, file.Name, file.MIMEType, file.Size}
}

// inputDir gives each input a directory of its own, since two may have one name.
func inputDir(i int) string { return filepath.Join(inDir, strconv.Itoa(i+1)) }

// FilesValue returns the variable files. Locate turns a name in the working directory into the path that the program is told.
func FilesValue(inputs []Input, locate func(name string) string) *expr.Value {
	fields := make([]expr.Field, len(inputs))
	for i, input := range inputs {
		fields[i] = expr.File(input.Key,
			expr.Field{Name: "path", Value: expr.String(locate(filepath.Join(inputDir(i), input.Name)))},
			expr.Field{Name: "name", Value: expr.String(input.Name)},
			expr.Field{Name: "mimeType", Value: expr.String(input.MIMEType)},
			expr.Field{Name: "size", Value: expr.Int(input.Size)},
		)
	}
	return expr.Object(fields...)
}

// Prepare makes OutDir, and has fill put each input, under its own name, in the directory that it is given.
func Prepare(dir *sandbox.Dir, inputs []Input, fill func(i int, to *os.Root) error) error {
	err := dir.Mkdir(OutDir)
	for i := 0; i < len(inputs) && err == nil; i++ {
		var root *os.Root
		if root, err = dir.OpenRoot(inputDir(i)); err == nil {
			err = errors.Join(fill(i, root), root.Close())
		}
	}
	return err
}

// Output is a file that a program left.
type Output struct {
	// Path is within the working directory, and Name is for the download.
	Path, Name string
	Size       int64
}

// Outputs returns the regular files in and below OutDir. The name of out/a/b.txt is a_b.txt.
func Outputs(dir *sandbox.Dir) ([]Output, error) {
	files, err := dir.Files(OutDir)
	outputs := make([]Output, len(files))
	for i, file := range files {
		outputs[i] = Output{file.Path, strings.ReplaceAll(strings.TrimPrefix(file.Path, OutDir+"/"), "/", "_"), file.Size()}
	}
	return outputs, err
}
