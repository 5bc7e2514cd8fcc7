package openapi

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/toolrule"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

var errOptionalFile = errors.New("it is an optional file, and a tool's files are all required; add it to fileInputs if you need it")

func essence(mediaType string) string {
	kind, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func isJSON(mediaType string) bool { return strings.HasSuffix(essence(mediaType), "json") }

// isFileType is true of what a model should get as a link and not as text.
func isFileType(mediaType string) bool {
	kind := essence(mediaType)
	readable := isJSON(kind) || kind == "*/*" || kind == "application/xml" || strings.HasSuffix(kind, "yaml") ||
		strings.HasPrefix(kind, "application/") && strings.HasSuffix(kind, "+xml") ||
		strings.HasPrefix(kind, "text/") && kind != "text/csv"
	return !readable
}

// requestBody returns the body in the form of OpenAPI 3.
func (t *tool) requestBody(parameters []*node) (*node, error) {
	if !t.swagger {
		return t.follow(t.operation.spec.get("requestBody"))
	}
	content, fields, encoding, required := object(), object(), object(), texts()
	mediaType := formType
	for _, parameter := range parameters {
		switch name := parameter.text("name"); parameter.text("in") {
		case "body":
			for _, mediaType := range t.inherited("consumes") {
				content.set(mediaType, parameter)
			}
			return parameter.with(object().set("content", content)), nil
		case "formdata":
			fields.set(name, parameter)
			encoding.set(name, object().set("collectionFormat", parameter.get("collectionFormat")))
			if parameter.flag("required") {
				required.items = append(required.items, text(name))
			}
			if parameter.text("type") == "file" || slices.Equal(t.inherited("consumes"), []string{multipartType}) {
				mediaType = multipartType
			}
		}
	}
	if fields.size() == 0 {
		return nil, nil
	}
	form := object().set("schema", object().set("properties", fields).set("required", required)).set("encoding", encoding)
	return object().set("required", boolean(true)).set("content", content.set(mediaType, form)), nil
}

func (t *tool) addBody(parameters []*node) error {
	body, err := t.requestBody(parameters)
	if err != nil || body.get("content").size() == 0 {
		return t.settle("body", true, err)
	}
	if t.operation.Method == http.MethodGet || t.operation.Method == http.MethodHead {
		return t.settle("body", body.flag("required"), errors.New("tools send no body with "+t.operation.Method))
	}
	offered := body.get("content")
	mediaType := slices.MinFunc(offered.keys, func(a, b string) int { return t.rank(a, offered.get(a)) - t.rank(b, offered.get(b)) })
	content := offered.get(mediaType)
	s, err := t.flatten(content.get("schema"))
	switch kind := essence(mediaType); {
	case err != nil:
		return t.settle("body", true, err)
	case kind == multipartType:
		return t.addForm("multipart", s, content.get("encoding"))
	case kind == formType:
		return t.addForm("form", s, content.get("encoding"))
	case strings.HasPrefix(kind, "multipart/"):
		return errors.New("tools cannot send a body of the type " + kind)
	case !s.isBinary() && (isJSON(kind) || kind == "*/*" && content.get("schema") != nil):
		t.declare(mediaType, mediaType != jsonType)
		return t.addJSON(s, body)
	case !s.isBinary() && (kind == "text/plain" || kind == "text/markdown" || kind == "text/x-markdown"):
		name, err := t.argument("body", object().setText("type", "string").set("description", body.get("description")), true)
		t.declare(mediaType, mediaType != "text/plain")
		t.bodyField, t.body = "body", text("${args."+name+"}")
		return err
	case !s.isBinary() && s.get("properties") != nil:
		return errors.New("its body is " + kind + ", which needs a template; write the tool with http.body")
	}
	// Where several types will do, the file's own is sent.
	t.declare(mediaType, offered.size() == 1 || t.swagger || essence(mediaType) == "application/octet-stream")
	t.bodyField, t.body = "body", text("${"+t.file("file")+"}")
	return nil
}

// rank puts first the type of body that lets a tool do the most.
func (t *tool) rank(mediaType string, content *node) int {
	kind := essence(mediaType)
	if s, _ := t.flatten(content.get("schema")); kind == multipartType && len(t.fileFields(s)) > 0 {
		return 0
	}
	return 1 + slices.Index([]bool{
		kind == jsonType, kind == "application/merge-patch+json", isJSON(kind), kind == formType, kind == multipartType,
		kind == "application/octet-stream", kind == "text/plain", true,
	}, true)
}

func (t *tool) declare(mediaType string, needed bool) {
	if needed && !strings.Contains(mediaType, "*") {
		t.headers.setText("Content-Type", literal(mediaType))
	}
}

// addJSON makes an argument of each field, or of the whole body if its fields are not a fixed set.
func (t *tool) addJSON(s schema, body *node) error {
	t.bodyField = "json"
	if !s.isRecord() {
		source := object().set("description", body.get("description")).with(s.node)
		name, err := t.argument("body", source, body.flag("required"))
		t.body = text("${args." + name + "}")
		return t.settle("body", true, err)
	}
	t.body, t.inside = object(), [][]*node{s.parts}
	defer func() { t.inside = nil }()
	return t.eachField(s, func(name string, field schema, source *node) error {
		if field.isBinary() || field.isBase64() || forbidden(name, field) == toolrule.FileContent {
			if !s.requires(name) {
				return errOptionalFile
			}
			t.body.setText(name, "${"+t.file(name)+".base64}")
			return nil
		}
		return t.addWhole(name, source, s.requires(name))
	})
}

// addWhole passes an argument on as the JSON that it is.
func (t *tool) addWhole(field string, source *node, required bool) error {
	name, err := t.argument(field, source, required)
	if err == nil {
		t.body.setText(field, "${args."+name+"}")
	}
	return err
}

// eachField visits the fields of a body that the model supplies, and deals with the rest.
func (t *tool) eachField(s schema, visit func(name string, field schema, source *node) error) error {
	for name, source := range s.get("properties").all() {
		field, err := t.flatten(source)
		switch kind := forbidden(name, field); {
		case err != nil, field.flag("readOnly"):
		case (kind == toolrule.Tenant || kind == toolrule.Credential) && (field.isType("object") || field.isType("array")),
			kind == toolrule.Credential && !s.requires(name):
			err = errForbidden(kind)
		case kind == toolrule.Tenant && field.isType("integer") && t.bodyField == "json":
			t.body.setText(name, "${int("+strings.Trim(t.tenantValue(name, false), "${}")+")}")
		case kind == toolrule.Tenant, kind == toolrule.Credential:
			t.body.setText(name, t.tenantValue(name, kind == toolrule.Credential))
		default:
			err = visit(name, field, source)
		}
		if err := t.settle(name, s.requires(name), err); err != nil {
			return err
		}
	}
	return nil
}

// fileFields returns the fields of a form that hold a file or a list of files.
func (t *tool) fileFields(s schema) (fields []string) {
	for name, source := range s.get("properties").all() {
		field, _ := t.flatten(source)
		if items, _ := t.flatten(field.get("items")); field.isBinary() || items.isBinary() {
			fields = append(fields, name)
		}
	}
	return fields
}

func (t *tool) addForm(kind string, s schema, encoding *node) error {
	if s.get("properties").size() == 0 {
		return errors.New("the document does not list the fields of its form")
	}
	t.bodyField, t.body = kind, object()
	files := t.fileFields(s)
	// Authors often leave the one file of an upload unmarked.
	if slices.ContainsFunc(files, s.requires) {
		files = slices.DeleteFunc(files, func(name string) bool { return !s.requires(name) })
	} else {
		files = files[:min(len(files), 1)]
	}
	return t.eachField(s, func(name string, field schema, source *node) error {
		items, _ := t.flatten(field.get("items"))
		switch {
		case kind == "multipart" && slices.Contains(files, name):
			t.body.setText(name, "${"+t.file(name)+"}")
			return nil
		case field.isBinary() || items.isBinary():
			return errOptionalFile
		case kind == "multipart" && (field.isType("object") || items.isType("object")):
			return t.addWhole(name, source, s.requires(name))
		}
		return t.addField(t.body, name, encoding.get(name).with(object().set("schema", source)), s.requires(name))
	})
}
