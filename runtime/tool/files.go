package tool

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"slices"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/toolrule"
	"evamcp.dev/operator/runtime/wire"
)

// Notes that name EVA's own tools, which move the bytes (rule S16).
const (
	fileInputsNote = "To pass a file, call create_upload, send the file with upload_url, and give its fileId here."
	downloadNote   = "The result has a downloadUrl. Fetch the file next with download_url."
)

var fileFields = []string{"name", "mimeType", "size", "base64"}

func takesFiles(program *snapshot.Program) bool {
	return slices.ContainsFunc(program.Tools, func(t snapshot.Tool) bool { return len(t.FileInputs) > 0 }) ||
		slices.ContainsFunc(program.Upstreams, func(u snapshot.Upstream) bool { return len(u.FileInputs) > 0 })
}

var fileNameArgument = argument{"fileName", "The file's name, with its extension."}

func (b *builder) createUpload() *compiled {
	spec := snapshot.Tool{
		Name: "create_upload",
		Description: "Prepares to receive a file, and returns its fileId and an uploadUrl. " +
			"Send the file next with upload_url, and then give the fileId to the tool that needs the file.",
		Annotations: []byte(`{"destructiveHint":false,"openWorldHint":false}`),
	}
	return b.builtin(spec, func(ctx context.Context, c *call) (*expr.Value, error) {
		wanted := link.Reservation{Name: c.args.Text(fileNameArgument.name)}
		upload, err := c.tool.services.Links.Reserve(ctx, c.scope.Tenant, c.request.LinkBase, wanted)
		if err != nil {
			return nil, err
		}
		return marshal(upload)
	}, fileNameArgument)
}

func fileArguments(c expr.Compiler, names []string) []argument {
	added := make([]argument, len(names))
	for i, name := range names {
		if kind := toolrule.Classify(name); kind != "" {
			c.At("fileInputs").Index(i).Problemf("", "an argument named %q reads as if it asked for %s; choose a name such as document", name, kind)
		}
		added[i] = argument{name, "The fileId of a file: from create_upload once the file is sent, or from another tool's result."}
	}
	return added
}

func (t *compiled) findFiles(ctx context.Context, binding tenant.Binding, args wire.Object) (map[string]filestore.File, error) {
	if len(t.spec.FileInputs) == 0 {
		return nil, nil
	}
	files := make(map[string]filestore.File, len(t.spec.FileInputs))
	for _, name := range t.spec.FileInputs {
		file, err := t.services.Links.Store.Find(ctx, binding, args.Text(name))
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", name, err)
		}
		files[name] = file
	}
	return files, nil
}

func (c *call) filesValue(ctx context.Context) *expr.Value {
	if len(c.files) == 0 {
		return nil
	}
	var fields []expr.Field
	for name, file := range c.files {
		fields = append(fields, expr.File(name,
			expr.Field{Name: "name", Value: expr.String(file.Name)},
			expr.Field{Name: "mimeType", Value: expr.String(file.MIMEType)},
			expr.Field{Name: "size", Value: expr.Int(file.Size)},
			expr.Field{Name: "base64", Value: expr.Lazy(func() (*expr.Value, error) { return c.base64(ctx, file) })},
		))
	}
	return expr.Object(fields...)
}

// base64 holds the file in memory, and so has the limit of a message.
func (c *call) base64(ctx context.Context, file filestore.File) (*expr.Value, error) {
	if file.Size > wire.MaxMessage {
		return nil, fmt.Errorf("the file has %d bytes, and the limit for base64 is %d MiB; send a smaller file", file.Size, wire.MaxMessage>>20)
	}
	contents, err := c.tool.services.Links.Store.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer contents.Close()
	plain := make([]byte, file.Size)
	if _, err := io.ReadFull(contents, plain); err != nil {
		return nil, fmt.Errorf("the file could not be read: %w", err)
	}
	quoted := append(make([]byte, 0, base64.StdEncoding.EncodedLen(len(plain))+2), '"')
	return expr.Raw(append(base64.StdEncoding.AppendEncode(quoted, plain), '"')), nil
}
