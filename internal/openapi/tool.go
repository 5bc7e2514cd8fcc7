package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// detail is how much of the document a tool keeps.
type detail struct {
	// toolText and argumentText are the most characters of a description.
	toolText, argumentText int
	// schemaBytes is the size beyond which nested objects are no longer described.
	schemaBytes int
}

// details are tried in turn until the McpServer fits in a cluster.
var details = []detail{{600, 300, 12 << 10}, {200, 100, 2 << 10}, {100, 0, 512}}

const maxLevels = 6

// tool is one operation on its way to becoming an entry of spec.tools.
type tool struct {
	converter
	operation *Operation
	access    access

	arguments, required, fileInputs *node
	taken                           names
	// The parts of spec.tools[].http.
	path           string
	query, headers *node
	bodyField      string
	body           *node
	saves          bool

	values    []value
	omissions []Omission
	remarks   []string
}

// newTool describes as many levels of nested objects as fit.
func (d *Document) newTool(o *Operation, reach access, wanted detail) (*tool, error) {
	var best *tool
	for levels := range maxLevels {
		t := &tool{
			converter: converter{Document: d, detail: wanted, levels: levels}, operation: o, access: reach,
			arguments: object(), required: texts(), fileInputs: texts(), taken: names{}, query: object(), headers: object(),
		}
		t.leaveOut = t.omit
		if err := t.build(); err != nil {
			return nil, err
		}
		if best != nil && (t.steps > maxSteps || len(t.arguments.appendJSON(nil)) > wanted.schemaBytes) {
			break
		}
		if best = t; !t.cut {
			return t, nil
		}
	}
	best.remarks = append(best.remarks, "The fields of its deeper objects are not described, to keep it short.")
	return best, nil
}

func (t *tool) build() error {
	if t.operation.Method == http.MethodTrace || t.operation.Method == "QUERY" {
		return fmt.Errorf("tools cannot use the method %s", t.operation.Method)
	}
	parameters, err := t.parameters()
	if err != nil {
		return err
	}
	for _, step := range []func([]*node) error{t.addPath, t.addParameters, t.addBody} {
		if err := step(parameters); err != nil {
			return err
		}
	}
	for name, template := range t.access.query.all() {
		t.query.set(name, template)
	}
	return t.readReplies()
}

func (t *tool) omit(place string, reason error) {
	omission := Omission{t.operation.String(), place, reason.Error()}
	if !slices.Contains(t.omissions, omission) {
		t.omissions = append(t.omissions, omission)
	}
}

// settle turns the failure of an optional part into an omission.
func (t *tool) settle(name string, required bool, err error) error {
	if err != nil && required {
		return fmt.Errorf("%.100q is required, but %w", name, err)
	}
	if err != nil {
		t.omit(name, err)
	}
	return nil
}

// argument adds an argument, and returns its name.
func (t *tool) argument(name string, source *node, required bool) (string, error) {
	converted, err := t.convert(source, name, 0)
	if err != nil {
		return "", err
	}
	name = t.taken.claim(argumentName(name))
	t.arguments.set(name, converted)
	if required {
		t.required.items = append(t.required.items, text(name))
	}
	return name, nil
}

// tenantValue has each tenant supply what the model may not, and returns the template.
func (t *tool) tenantValue(name string, secret bool) string {
	v := value{name: valueName(name), secret: secret, example: placeholder}
	t.values = append(t.values, v)
	t.remarks = append(t.remarks, fmt.Sprintf("%s is the tenant's value %s. If the model should choose it, make it an argument of another name.", name, v.name))
	return v.template()
}

// file adds an argument that takes a fileId, and returns the expression for the file.
func (t *tool) file(name string) string {
	if name = argumentName(name); forbidden(name, schema{}) != "" {
		name = "file"
	}
	name = t.taken.claim(name)
	t.fileInputs.items = append(t.fileInputs.items, text(name))
	return "files." + name
}

// readReplies finds out whether success brings a file.
func (t *tool) readReplies() error {
	var files, others, streams bool
	for status, reply := range t.operation.spec.get("responses").all() {
		if status == "101" && t.operation.spec.get("responses", "200") == nil {
			return errors.New("it switches to another protocol, such as WebSocket")
		}
		if !strings.HasPrefix(status, "2") && (status != "default" || t.operation.spec.get("responses").size() > 1) {
			continue
		}
		reply, _ = t.follow(reply) // a reply that is not described is taken for JSON
		for mediaType, content := range t.replyContent(status, reply).all() {
			s, _ := t.flatten(content.get("schema"))
			switch {
			case s.isBinary() || isFileType(mediaType):
				files = true
			case essence(mediaType) == "text/event-stream":
				streams = true
			default:
				others = true
			}
		}
	}
	if streams && !files && !others {
		return errors.New("its reply is a stream of events, and a tool has one result")
	}
	t.saves = files && !others && t.operation.Method != http.MethodHead
	return nil
}

func (t *tool) replyContent(status string, reply *node) *node {
	if !t.swagger {
		return reply.get("content")
	}
	content := object()
	if status != "204" {
		for _, mediaType := range t.inherited("produces") {
			content.set(mediaType, object().set("schema", reply.get("schema")))
		}
	}
	return content
}

// inherited returns Swagger's consumes or produces.
func (t *tool) inherited(key string) []string {
	for _, owner := range []*node{t.operation.spec, t.root} {
		if types := owner.texts(key); len(types) > 0 {
			return types
		}
	}
	return []string{jsonType}
}

func (t *tool) description() string {
	summary, details := t.operation.Summary, plain(t.operation.spec.text("description"))
	if strings.HasPrefix(strings.ToLower(details), strings.ToLower(strings.TrimSuffix(summary, "."))) {
		summary = ""
	}
	return shorten(sentences(summary, details), t.detail.toolText)
}

// entry returns the tool as it goes in spec.tools.
func (t *tool) entry(backend string) *node {
	entry := object().setText("name", t.operation.Name).setText("description", cmp.Or(t.description(), oneLine(t.operation.String())))
	call := object().setText("backend", backend)
	switch t.operation.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		entry.set("annotations", object().set("readOnlyHint", boolean(true)).oneLine())
	case http.MethodDelete:
		entry.set("annotations", object().set("destructiveHint", boolean(true)).oneLine())
	}
	if t.arguments.size() > 0 {
		entry.set("inputSchema", object().setText("type", "object").set("properties", t.arguments).setFilled("required", t.required))
	}
	if t.operation.Method != http.MethodGet {
		call.setText("method", t.operation.Method)
	}
	call.setText("path", t.path).setFilled("query", t.query).setFilled("headers", t.headers).set(t.bodyField, t.body)
	if t.saves {
		call.set("saveAs", object())
	}
	entry.setFilled("fileInputs", t.fileInputs).set("http", call)
	if t.operation.Method == http.MethodHead {
		entry.setText("result", "${response.headers}")
	}
	entry.comment = t.comment()
	return entry
}

func (t *tool) comment() string {
	lines := slices.Clone(t.remarks)
	if t.description() == "" {
		lines = append(lines, "The document does not describe it. Write a description: the model picks tools by it.")
	}
	for _, omission := range t.omissions {
		lines = append(lines, fmt.Sprintf("Left out %s: %s.", omission.Part, omission.Reason))
	}
	return comment(lines...)
}
