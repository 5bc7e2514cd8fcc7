package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/spelling"
	"evamcp.dev/operator/runtime/snapshot"
)

// slips collects warnings about what a cluster accepts, and its author is unlikely to have meant.
type slips struct {
	Problems
	in *Resource
}

func (s *slips) warnf(field, format string, args ...any) {
	s.Problems = append(s.Problems, s.in.Problem(Warning, field, fmt.Sprintf(format, args...)))
}

func serverSlips(server *Resource, program *snapshot.Program) Problems {
	s := slips{in: server}
	for i, tool := range program.Tools {
		field := fmt.Sprintf("spec.tools[%d]", i)
		s.checkSchema(field+".inputSchema", decoded(tool.InputSchema))
		s.checkTemplates(field+".result", decoded(tool.Result))
		if tool.HTTP != nil {
			s.checkTemplates(field+".http", asJSON(tool.HTTP))
			if match := placeholder().FindStringSubmatch(tool.HTTP.Path); match != nil {
				s.warnf(field+".http.path", "{%s} is sent as it is written; for an argument, write ${args.%[1]s}", match[1])
			}
		}
	}
	spec := &objectOf[v1alpha1.McpServer](server).Spec
	s.checkTemplates("spec.httpBackends", asJSON(spec.HTTPBackends))
	for i, upstream := range spec.Upstreams {
		if upstream.Stdio != nil && len(upstream.Stdio.Command) == 1 && commandLine().MatchString(upstream.Stdio.Command[0]) {
			s.warnf(fmt.Sprintf("spec.upstreams[%d].stdio.command", i), "all of this is taken for the program's name; give each word its own item, as in [python, server.py]")
		}
	}
	return s.Problems
}

var (
	// placeholder is a parameter as an API's documentation writes it.
	placeholder = lazyPattern(`(?:^|[^$])\{([\pL_][\pL\d_]*)\}`)
	// falseExpression is a reference in another template language.
	falseExpression = lazyPattern(`(?:\$|(?:^|[^$])\{ *)((?:args|files|response|server|tenant)(?:\.[\pL\d_]+)+)`)
	commandLine     = lazyPattern(`^[\w.-]+ `)
)

func decoded(text []byte) (value any) {
	_ = json.Unmarshal(text, &value) // what is absent has no slips
	return value
}

func asJSON(value any) any {
	text, _ := json.Marshal(value) // it was read from JSON
	return decoded(text)
}

func (s *slips) checkTemplates(field string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			s.checkTemplates(field+"."+key, member)
		}
	case []any:
		for i, item := range value {
			s.checkTemplates(fmt.Sprintf("%s[%d]", field, i), item)
		}
	case string:
		if match := falseExpression().FindStringSubmatch(value); match != nil && !strings.Contains(value, "${") {
			s.warnf(field, "this is plain text; for the value, write ${%s}", match[1])
		}
	}
}

var (
	// nestingKeywords hold a schema or a list of them, and namingKeywords hold schemas by name.
	nestingKeywords = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
		unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema`)
	namingKeywords = strings.Fields(`properties patternProperties dependentSchemas $defs definitions`)
	schemaKeywords = slices.Concat(nestingKeywords, namingKeywords, strings.Fields(`type enum const required dependentRequired
		dependencies default title description examples example deprecated readOnly writeOnly format pattern minLength maxLength
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minContains maxContains
		minProperties maxProperties contentEncoding contentMediaType $schema $id id $ref $anchor $dynamicRef $dynamicAnchor $comment`))
)

// checkSchema finds misspelt keywords, which JSON Schema takes for annotations and so does not enforce.
func (s *slips) checkSchema(field string, value any) {
	list, _ := value.([]any)
	for i, item := range list {
		s.checkSchema(fmt.Sprintf("%s[%d]", field, i), item)
	}
	schema, _ := value.(map[string]any)
	for keyword, member := range schema {
		switch field := field + "." + keyword; {
		case slices.Contains(nestingKeywords, keyword):
			s.checkSchema(field, member)
		case slices.Contains(namingKeywords, keyword):
			named, _ := member.(map[string]any)
			for name, inner := range named {
				s.checkSchema(field+"."+name, inner)
			}
		case !slices.Contains(schemaKeywords, keyword) && !strings.HasPrefix(keyword, "x-"):
			if hint := spelling.Hint(keyword, schemaKeywords); hint != "" {
				s.warnf(field, "JSON Schema has no such keyword, so it has no effect%s", hint)
			}
		}
	}
}
