package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"evamcp.dev/operator/runtime/toolrule"
)

// ownHeaders are set by the runtime or follow from the body, whatever a parameter says.
var ownHeaders = []string{"Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "Host", "Transfer-Encoding"}

// parameters returns those of the path and the operation, where the operation's own win.
func (t *tool) parameters() ([]*node, error) {
	byPlace := object()
	for _, parameter := range slices.Concat(t.operation.pathItem.list("parameters"), t.operation.spec.list("parameters")) {
		parameter, err := t.follow(parameter)
		if err != nil {
			return nil, fmt.Errorf("a parameter is unknown: %w", err)
		}
		place := strings.ToLower(strings.TrimSpace(parameter.text("in")))
		byPlace.set(place+" "+parameter.text("name"), parameter.with(object().setText("in", place)))
	}
	var parameters []*node
	for _, parameter := range byPlace.all() {
		parameters = append(parameters, parameter)
	}
	return parameters, nil
}

var pathParameter = regexp.MustCompile(`\{[^{}]+\}`)

func (t *tool) addPath(parameters []*node) (err error) {
	// A fragment only keeps two entries for one path apart.
	route, _, _ := strings.Cut(t.operation.Path, "#")
	templates := map[string]string{}
	t.path = pathParameter.ReplaceAllStringFunc(route, func(braced string) string {
		name, declared := braced[1:len(braced)-1], object().set("schema", object().setText("type", "string"))
		if i := slices.IndexFunc(parameters, func(p *node) bool { return p.text("in") == "path" && p.text("name") == name }); i >= 0 {
			declared = parameters[i]
		}
		if templates[name] == "" {
			var failure error
			templates[name], failure = t.template(name, declared, true)
			err = cmp.Or(err, t.settle(name, true, failure))
		}
		return templates[name]
	})
	if strings.Contains(route, "${") {
		return errors.New("its path has a $ before a parameter, which would read as an expression")
	}
	return err
}

func (t *tool) addParameters(parameters []*node) error {
	for _, parameter := range parameters {
		name, required := parameter.text("name"), parameter.flag("required")
		var err error
		switch parameter.text("in") {
		case "query":
			if t.access.query.get(name) == nil {
				err = t.addField(t.query, name, parameter, required)
			}
		case "header":
			if !slices.Contains(ownHeaders, http.CanonicalHeaderKey(name)) && !t.access.sends(name) {
				err = t.addTemplate(t.headers, name, name, parameter, required)
			}
		case "cookie":
			if !t.access.sendsCookie(name) {
				err = errors.New("it is a cookie; add it to the tool's headers if the API needs it")
			}
		default:
			if place := parameter.text("in"); place != "path" && (!t.swagger || place != "body" && place != "formdata") {
				err = fmt.Errorf("it is in %.40q, which is no place for a parameter", place)
			}
		}
		if err := t.settle(name, required, err); err != nil {
			return err
		}
	}
	return nil
}

// schemaOf returns a parameter's schema with its description. In Swagger the two are one object.
func (t *tool) schemaOf(parameter *node) *node {
	described := object().set("description", parameter.get("description"))
	if parameter.get("content") != nil {
		return described.setText("type", "string").setText("description", sentences("JSON text", parameter.text("description")))
	}
	if parameter.get("schema") == nil {
		return parameter
	}
	return described.set("allOf", list(parameter.get("schema")))
}

// addField adds a parameter of a query or a form, where an object is sent as one parameter for each property.
func (t *tool) addField(to *node, name string, parameter *node, required bool) error {
	s, err := t.flatten(t.schemaOf(parameter))
	if err != nil || !s.isType("object") {
		return t.addTemplate(to, name, name, parameter, required)
	}
	if s.get("properties").size() == 0 || parameter.text("explode") == "false" && parameter.text("style") != "deepObject" {
		return errors.New("it is an object of a form that a query cannot be given")
	}
	for property, source := range s.get("properties").all() {
		key, needed := property, required && s.requires(property)
		if parameter.text("style") == "deepObject" {
			key = name + "[" + property + "]"
		}
		argument := key
		if toolrule.Classify(property) != "" {
			argument = property
		}
		if err := t.settle(key, needed, t.addTemplate(to, key, argument, object().set("schema", source), needed)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tool) addTemplate(to *node, key, name string, parameter *node, required bool) error {
	template, err := t.template(name, parameter, required)
	to.setText(key, template)
	return err
}

// template returns what gives a parameter its text: a tenant's value, a constant, or a new argument.
func (t *tool) template(name string, parameter *node, required bool) (string, error) {
	s, err := t.flatten(t.schemaOf(parameter))
	if err != nil {
		return "", err
	}
	items, _ := t.flatten(s.get("items"))
	switch kind, only := forbidden(name, s), enum(s, false); {
	case kind == toolrule.Tenant, kind == toolrule.Credential:
		return t.tenantValue(name, kind == toolrule.Credential), nil
	case kind != "":
		return "", errForbidden(kind)
	case s.isType("object") || items.isType("object") || items.isType("array"):
		return "", errors.New("it is nested more deeply than a parameter can be")
	case slices.Contains([]string{"label", "matrix"}, parameter.text("style")):
		return "", fmt.Errorf("tools cannot write the style %s", parameter.text("style"))
	case required && only.size() == 1 && only.items[0].text() != "":
		return literal(only.items[0].text()), nil
	}
	// In a parameter, base64 is a page token and not a file.
	source := s.node
	if s.isBase64() {
		source = s.with(object().set("format", &node{}).set("contentEncoding", &node{}))
	}
	if name, err = t.argument(name, source, required); err != nil {
		return "", err
	}
	if separator := t.separator(parameter); s.isType("array") && separator != "" {
		if items.isType("string") {
			return fmt.Sprintf("${%s.join(%q)}", celArgument(name), separator), nil
		}
		return fmt.Sprintf("${%s.map(item, string(item)).join(%q)}", celArgument(name), separator), nil
	}
	return "${args." + name + "}", nil
}

var separators = map[string]string{"ssv": " ", "spaceDelimited": " ", "pipes": "|", "pipeDelimited": "|", "tsv": "\t"}

// separator returns what stands between the items of a list, or "" if the parameter is repeated.
func (t *tool) separator(parameter *node) string {
	style, place := parameter.text("style"), parameter.text("in")
	repeats := parameter.flag("explode") || parameter.get("explode") == nil && separators[style] == ""
	if t.swagger {
		style = parameter.text("collectionFormat")
		repeats = style == "multi"
	}
	if repeats && place != "path" && place != "header" {
		return ""
	}
	return cmp.Or(separators[style], ",")
}

var celName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func celArgument(name string) string {
	if celName.MatchString(name) && !slices.Contains([]string{"in", "true", "false", "null"}, name) {
		return "args." + name
	}
	return "args[" + strconv.Quote(name) + "]"
}
