// Package openapi turns an OpenAPI or Swagger document into a McpServer and an example tenant.
//
// It reads only what an operation needs, when it needs it, so that a mistake
// in a large document costs one argument or one tool and not the whole import.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Document is an API's description.
type Document struct {
	root *node
	// swagger is true for version 2.
	swagger bool
	// statesSecurity is true if some operation says which credentials it needs.
	statesSecurity bool
	beside         fs.FS
	files          map[string]*node
	warnings       []string
	operations     []*Operation
	unreadable     []Omission
}

// Operation is one method of one path.
type Operation struct {
	// Name is the tool's name, and ID the document's operationId.
	Name    string   `json:"name"`
	ID      string   `json:"operationId,omitempty"`
	Method  string   `json:"method"`
	Path    string   `json:"path"`
	Summary string   `json:"summary,omitempty"`
	Tags    []string `json:"tags,omitempty"`

	spec, pathItem *node
}

func (o *Operation) String() string { return o.Method + " " + o.Path }

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

// Parse reads a document in JSON or YAML. Files that it refers to are read from beside, which may be nil.
func Parse(data []byte, beside fs.FS) (*Document, error) {
	d := &Document{beside: beside, files: map[string]*node{}}
	var err error
	if d.root, err = d.parse("", data); err != nil {
		return nil, err
	}
	switch version := d.root.text("openapi"); {
	case strings.HasPrefix(d.root.text("swagger"), "2"):
		d.swagger = true
	case !strings.HasPrefix(version, "3"):
		return nil, fmt.Errorf(`it is not an API description: it starts with %.30q, and has neither "openapi: 3.x" nor "swagger: 2.0" at its top; `+
			"give the plain JSON or YAML that the API's documentation page links to", data)
	}
	d.findOperations()
	if len(d.operations) == 0 && len(d.unreadable) > 0 {
		return nil, fmt.Errorf("no path can be read: %s", d.unreadable[0].Reason)
	}
	if len(d.operations) == 0 {
		return nil, errors.New("it has no operations under paths, so there is nothing to import")
	}
	return d, nil
}

func (d *Document) parse(file string, data []byte) (*node, error) {
	p := parser{file: file}
	root, err := p.parse(data)
	if p.repeated != "" {
		d.warnings = append(d.warnings, fmt.Sprintf("%s has the key %.100q twice in one object; the later one is used", cmp.Or(file, "the document"), p.repeated))
	}
	d.files[file] = root
	return root, err
}

// findOperations names every operation, so that a tool's name does not depend on which others are chosen.
func (d *Document) findOperations() {
	taken := newNames("create_upload", "list_eva_tenants", "download_url", "upload_url", "get_job_status", "cancel_job")
	for route, item := range d.root.get("paths").all() {
		if strings.HasPrefix(route, "x-") {
			continue
		}
		item, err := d.follow(item)
		if err != nil {
			d.unreadable = append(d.unreadable, Omission{Operation: route, Reason: err.Error()})
		}
		for method, spec := range item.all() {
			if !slices.Contains(methods, strings.ToLower(method)) {
				continue
			}
			o := &Operation{Method: strings.ToUpper(method), Path: route, pathItem: item}
			if o.spec, err = d.follow(spec); err != nil {
				d.unreadable = append(d.unreadable, Omission{Operation: o.String(), Reason: err.Error()})
				continue
			}
			o.ID, o.Tags, o.Summary = o.spec.text("operationId"), o.spec.texts("tags"), plain(o.spec.text("summary"))
			o.Name = taken.claim(toolName(o))
			d.statesSecurity = d.statesSecurity || o.spec.get("security").size() > 0
			d.operations = append(d.operations, o)
		}
	}
}

// follow returns what a chain of references leads to, or any other node as it is.
func (d *Document) follow(n *node) (*node, error) {
	const longestChain = 32
	for range longestChain {
		if !n.get("$ref").is(textKind) {
			return n, nil
		}
		var err error
		if n, err = d.target(n); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its $ref leads back to itself")
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// target returns what one reference names.
func (d *Document) target(from *node) (*node, error) {
	reference := from.text("$ref")
	file, pointer, _ := strings.Cut(reference, "#")
	found, err := d.file(from.file, unescape(file))
	if err != nil {
		return nil, fmt.Errorf("the $ref %.200q cannot be read: %w", reference, err)
	}
	if pointer != "" {
		for key := range strings.SplitSeq(strings.TrimPrefix(unescape(pointer), "/"), "/") {
			if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(found.list()) {
				found = found.items[index]
			} else {
				found = found.get(pointerEscapes.Replace(key))
			}
		}
	}
	if found == nil {
		return nil, fmt.Errorf("the $ref %.200q names nothing", reference)
	}
	return found, nil
}

// unescape leaves alone a reference whose author did not escape it.
func unescape(part string) string {
	if unescaped, err := url.PathUnescape(part); err == nil {
		return unescaped
	}
	return part
}

// file never goes to the network, or outside the document's folder: the document may be a stranger's.
func (d *Document) file(from, name string) (*node, error) {
	if name == "" {
		return d.files[from], nil
	}
	joined := path.Join(path.Dir(from), name)
	if d.beside == nil || strings.Contains(name, "://") || path.IsAbs(name) || !fs.ValidPath(joined) {
		return nil, errors.New("only files in or below the document's folder are read; put it there, or bundle the document into one file")
	}
	if root, read := d.files[joined]; read {
		return root, nil
	}
	data, err := fs.ReadFile(d.beside, joined)
	if err != nil {
		return nil, err
	}
	return d.parse(joined, data)
}
