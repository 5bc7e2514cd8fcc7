package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/runtime/filestore"
)

const uploadTool = "create_upload"

// localFile is a file to upload, for an argument or, with none, for the tool's own form.
type localFile struct {
	argument, path string
	size           int64
}

func newLocalFile(argument, path string) (localFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return localFile{}, unreachable(err)
	}
	if !info.Mode().IsRegular() {
		return localFile{}, usagef("%s is not a regular file", path)
	}
	return localFile{argument, path, info.Size()}, nil
}

// localFiles checks every --file before anything is called.
func (c *caller) localFiles(tool eva.Tool) (inputs []localFile, own *localFile, err error) {
	for _, flag := range c.files {
		argument, path, named := strings.Cut(flag, "=")
		if _, declared := tool.Parameter(argument); !named || !declared {
			argument, path = "", flag
		}
		file, err := newLocalFile(argument, path)
		switch {
		case err != nil && named && argument == "":
			return nil, nil, usagef("--file %s names neither a file nor an argument of: %s", flag, signature(tool))
		case err != nil:
			return nil, nil, err
		case argument != "":
			inputs = append(inputs, file)
		case own != nil:
			return nil, nil, usagef("a tool's own uploadUrl takes one file; for others, write --file ARGUMENT=PATH")
		default:
			own = &file
		}
	}
	return inputs, own, nil
}

func (c *caller) callWithFiles(ctx context.Context, tool eva.Tool, arguments eva.Arguments) (eva.Result, error) {
	inputs, own, err := c.localFiles(tool)
	if err != nil {
		return eva.Result{}, err
	}
	for _, file := range inputs {
		id, err := c.store(ctx, file)
		if err != nil {
			return eva.Result{}, err
		}
		arguments.SetText(file.argument, id)
	}
	if own != nil {
		tool.NameUpload(arguments, own.path)
	}
	result, err := c.call(ctx, tool.Name, arguments)
	if result.IsError && own != nil {
		return result, errors.Join(err, c.unnamedInput(tool, arguments, own.path))
	}
	if err != nil {
		return result, err
	}
	switch forms := result.Links().Uploads; {
	case own != nil && len(forms) == 0:
		err = fmt.Errorf("%s returned no uploadUrl, so %s was not sent; if an argument takes a fileId, write --file ARGUMENT=PATH", tool.Name, own.path)
	case own != nil:
		err = c.upload(ctx, forms[0], *own)
	case len(forms) > 0:
		notef(c.cmd, "The tool waits for an upload; add --file PATH to send one.")
		c.noWait = true
	}
	return result, err
}

// unnamedInput explains a failed call whose --file was probably meant for an argument.
func (c *caller) unnamedInput(tool eva.Tool, arguments eva.Arguments, path string) error {
	_, takesIDs := c.tools.Find(uploadTool)
	for _, parameter := range tool.Parameters() {
		if takesIDs && parameter.Required && arguments[parameter.Name] == nil && slices.Contains(parameter.Types, "string") {
			return fmt.Errorf("if %s takes the file, write --file %s", parameter.Name, shellLine([]string{parameter.Name + "=" + path}))
		}
	}
	return nil
}

// store uploads a file for later calls, and returns its id.
func (c *caller) store(ctx context.Context, file localFile) (string, error) {
	tool, found := c.tools.Find(uploadTool)
	if !found {
		return "", fmt.Errorf("the server has no %s tool, so no argument takes a file; for a tool that returns uploadUrl, write --file PATH", uploadTool)
	}
	arguments := eva.Arguments{}
	tool.NameUpload(arguments, file.path)
	result, err := c.call(ctx, uploadTool, arguments)
	if err != nil {
		return "", err
	}
	forms := result.Links().Uploads
	if len(forms) == 0 || forms[0].FileID == "" {
		return "", fmt.Errorf("%s returned no uploadUrl with a fileId", uploadTool)
	}
	return forms[0].FileID, c.upload(ctx, forms[0], file)
}

func (c *caller) upload(ctx context.Context, form eva.Upload, file localFile) error {
	content, err := os.Open(file.path)
	if err != nil {
		return unreachable(err)
	}
	defer func() { _ = content.Close() }()
	err = c.server.Send(ctx, form, c.progress.meter(content, "Uploading "+file.path, file.size), file.size)
	c.progress.clear()
	if err != nil {
		return linkFailure("upload "+file.path, err)
	}
	notef(c.cmd, "Uploaded %s (%s)", file.path, byteSize(file.size))
	return nil
}

func linkFailure(action string, err error) error {
	if eva.Refused(err) {
		return fmt.Errorf("%s: %w", action, err)
	}
	return unreachable(fmt.Errorf("%s: %w\nIf the server's links do not work from here, give --public-base-url", action, err))
}

func (c *caller) saveDownloads(ctx context.Context, downloads []eva.Download) (saved []string, err error) {
	for _, download := range downloads {
		path, failure := c.save(ctx, download)
		if err = errors.Join(err, failure); failure == nil {
			saved = append(saved, path)
		}
	}
	return saved, err
}

// save gives a file its name only once it is whole.
func (c *caller) save(ctx context.Context, download eva.Download) (string, error) {
	incoming, err := c.server.Fetch(ctx, download)
	if err != nil {
		return "", linkFailure("download", err)
	}
	defer incoming.Close()
	name := safeName(incoming.Name)
	if err := os.MkdirAll(c.saveDir, 0o750); err != nil {
		return "", err
	}
	partial, err := os.CreateTemp(c.saveDir, ".evamcp-*.part")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // gone already if all went well
	size, err := io.Copy(partial, c.progress.meter(incoming, "Downloading "+name, incoming.Size))
	c.progress.clear()
	if err := errors.Join(err, partial.Close()); err != nil {
		return "", fmt.Errorf("the download of %s broke off after %s, and nothing was saved: %w", name, byteSize(size), err)
	}
	path, err := reserve(c.saveDir, name)
	if err != nil {
		return "", err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return "", err
	}
	notef(c.cmd, "Saved %s (%s)", path, byteSize(size))
	return path, nil
}

// safeName makes a server's choice of name into one visible file of the folder, on any system.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, filestore.CleanName(name))
	if strings.HasPrefix(name, ".") || !filepath.IsLocal(name) { // the latter is a device of Windows
		return "_" + name
	}
	return name
}

// reserve creates an empty file under a name that is still free.
func reserve(dir, name string) (string, error) {
	extension := filepath.Ext(name)
	candidate := name
	for n := 2; ; n++ {
		path := filepath.Join(dir, candidate)
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err == nil {
			return path, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		candidate = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
}
