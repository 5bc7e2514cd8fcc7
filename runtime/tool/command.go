package tool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/wire"
)

const outputsNote = "If the result has files, fetch each downloadUrl next with download_url."

// commandTool runs a program within the call.
type commandTool struct {
	template   *command.Template
	unconfined bool
}

func (b *builder) compileCommand(c expr.Compiler, t *compiled) kind {
	tool := commandTool{command.Compile(c, t.spec), b.program.SandboxDisabled || b.services.NoSandbox}
	return kind{action: tool.run, response: []string{"stdout", "exitCode", "files"}, note: outputsNote}
}

func (t commandTool) run(ctx context.Context, c *call) (*expr.Value, error) {
	box := c.tool.services.Sandbox
	dir, err := box.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Discard()
	inputs, scope := c.commandInputs(), c.scope
	scope.Files = command.FilesValue(inputs, dir.Path)
	run, err := t.template.Render(&scope)
	if err != nil {
		return nil, err
	}
	err = command.Prepare(dir, inputs, func(i int, to *os.Root) error {
		_, err := c.tool.services.Links.Store.CopyTo(ctx, c.files[inputs[i].Key], to)
		return err
	})
	if err != nil {
		return nil, err
	}
	var stdout boundedText
	spec := sandbox.Spec{Args: run.Args, Env: run.Env, Dir: dir, Unconfined: t.unconfined, Mask: scope.Tenant.Mask}
	if err := box.Run(ctx, spec, run.Stdin, &stdout); err != nil {
		return nil, err
	}
	files, err := c.saveOutputs(ctx, dir)
	if err != nil {
		return nil, err
	}
	if stored, _ := files.Items(); len(stored) == 0 && !utf8.ValidString(stdout.text.String()) { // beside files, it is only a log
		return nil, errors.New("the program has run, but what it printed is not UTF-8 text; give it its input in UTF-8, " +
			"or have the administrator convert its output or write it to a file in out/")
	}
	output := expr.String(stdout.text.String())
	c.scope.Response = expr.Object(
		expr.Field{Name: "stdout", Value: output}, expr.Field{Name: "exitCode", Value: expr.Int(0)}, expr.Field{Name: "files", Value: files})
	return expr.Object(expr.Field{Name: "output", Value: output}, expr.Field{Name: "files", Value: files}), nil
}

func (c *call) commandInputs() []command.Input {
	inputs := make([]command.Input, len(c.tool.spec.FileInputs))
	for i, key := range c.tool.spec.FileInputs {
		inputs[i] = command.NewInput(key, c.files[key])
	}
	return inputs
}

// saveOutputs stores all that the program left in out/, or nothing, and returns the list of downloads.
func (c *call) saveOutputs(ctx context.Context, dir *sandbox.Dir) (*expr.Value, error) {
	outputs, err := command.Outputs(dir)
	if err != nil {
		return nil, err
	}
	links := c.tool.services.Links
	saved, downloads := make([]filestore.File, len(outputs)), make([]link.Download, len(outputs))
	for i, output := range outputs {
		if saved[i], err = c.saveOutput(ctx, dir, output); err == nil {
			downloads[i], err = links.Offer(ctx, c.request.LinkBase, saved[i])
		}
		if err != nil {
			for _, file := range saved[:i] {
				_ = links.Store.Remove(context.WithoutCancel(ctx), file) // it expires in any case
			}
			return nil, fmt.Errorf("the program's file %q was not stored: %w", output.Name, err)
		}
	}
	return marshal(downloads)
}

func (c *call) saveOutput(ctx context.Context, dir *sandbox.Dir, output command.Output) (filestore.File, error) {
	contents, err := dir.Open(output.Path)
	if err != nil {
		return filestore.File{}, err
	}
	file, err := c.tool.services.Links.Store.Write(ctx, c.scope.Tenant, filestore.Draft{Name: output.Name, Size: output.Size}, contents)
	return file, errors.Join(err, contents.Close())
}

// boundedText collects a program's output, up to the size of a message.
type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > wire.MaxMessage {
		return 0, fmt.Errorf("the program printed more than the limit of %d MiB; ask for less, or have it write a file in out/", wire.MaxMessage>>20)
	}
	return b.text.Write(p)
}
