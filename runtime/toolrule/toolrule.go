// Package toolrule holds EVA's rules on tools' names and arguments (R1, F1, S14 to S16).
package toolrule

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Catalog is the tool that lists a server's tenants (rule T4).
const Catalog = "list_eva_tenants"

// Reserved says why no declared or upstream tool may have a name, or returns "" (rules S15, S16).
func Reserved(name string) string {
	switch name {
	case Catalog:
		return "the server itself provides " + Catalog
	case "download_url", "upload_url":
		return name + " is one of EVA's own tools"
	}
	return ""
}

// Kind is what an argument asks for that a model must not supply.
type Kind string

// The kinds of violation.
const (
	Tenant      Kind = "a tenant"
	Credential  Kind = "a credential"
	FileContent Kind = "a file's contents"
)

// Rule is the id of the contract's rule that forbids the kind.
func (k Kind) Rule() string {
	if k == FileContent {
		return "F1"
	}
	return "R1"
}

// Violation is an argument that breaks rule R1 or F1.
type Violation struct {
	// Name is the property's own name.
	Name string
	// Path leads to it within the schema, as in properties.filter.properties.tenant_id.
	Path string
	Kind Kind
}

func (v Violation) String() string {
	return fmt.Sprintf("the argument %q asks for %s (rule %s)", v.Name, v.Kind, v.Kind.Rule())
}

var kindByName = index(map[Kind]string{
	Tenant: `tenant tenants tenantid tenantids tenantuid tenantuuid evatenant evatenantid evatenantids
		xevatenantid xevatenantids xtenantid тенант`,
	Credential: `token accesstoken authtoken apitoken bearertoken refreshtoken idtoken sessiontoken oauthtoken
		privatetoken personalaccesstoken xauthtoken xapitoken xaccesstoken jwt jwttoken bearer authorization
		apikey xapikey apisecret accesskey secretkey secretaccesskey privatekey secret clientsecret
		password passwd passphrase credential credentials пароль токен`,
	FileContent: `base64 b64 filecontent filecontents filedata filebytes filebody fileb64 содержимоефайла`,
})

func index(names map[Kind]string) map[string]Kind {
	kinds := map[string]Kind{}
	for kind, list := range names {
		for name := range strings.FieldsSeq(list) {
			kinds[name] = kind
		}
	}
	return kinds
}

// Classify says what an argument of this name asks for, or returns "". It matches whole
// names in any spelling, so apiKey and API-KEY match, and pageToken does not (rule S14).
func Classify(name string) Kind {
	plain := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	if strings.HasPrefix(plain, "base64") || strings.HasSuffix(plain, "base64") {
		return FileContent
	}
	return kindByName[plain]
}

// Check returns the violations of an input schema, at any depth, but for the properties named in exempt.
func Check(inputSchema []byte, exempt ...string) []Violation {
	var schema any
	if json.Unmarshal(inputSchema, &schema) != nil {
		return nil
	}
	root, _ := schema.(map[string]any)
	w := walker{root: root, exempt: exempt, followed: map[string]bool{}}
	w.walk(root, "", "")
	return w.found
}

type walker struct {
	root     map[string]any
	exempt   []string
	followed map[string]bool
	found    []Violation
}

// walk visits a schema that describes the property owner, or a part of it.
func (w *walker) walk(node any, path, owner string) {
	if list, ok := node.([]any); ok {
		for i, item := range list {
			w.walk(item, fmt.Sprintf("%s[%d]", path, i), owner)
		}
		return
	}
	schema, ok := node.(map[string]any)
	if !ok {
		return
	}
	if owner != "" && holdsFile(schema) {
		w.report(Violation{owner, path, FileContent})
	}
	w.follow(schema, owner)
	properties, _ := schema["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		w.property(name, properties[name], join(path, "properties."+name))
	}
	for _, keyword := range []string{"items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "then", "else"} {
		w.walk(schema[keyword], join(path, keyword), owner)
	}
}

func (w *walker) property(name string, node any, path string) {
	if slices.Contains(w.exempt, name) {
		return
	}
	// A switch such as as_base64 or secret carries nothing.
	schema, _ := node.(map[string]any)
	if kind := Classify(name); kind != "" && schema["type"] != "boolean" {
		w.report(Violation{name, path, kind})
	}
	w.walk(node, path, name)
}

// follow visits the target of a local reference. One that has properties is visited once, which ends cycles.
func (w *walker) follow(schema map[string]any, owner string) {
	reference, _ := schema["$ref"].(string)
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local {
		return
	}
	target := w.root
	for key := range strings.SplitSeq(pointer, "/") {
		target, _ = target[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)].(map[string]any)
	}
	visit := pointer
	if target["properties"] == nil {
		visit += " " + owner
	}
	if !w.followed[visit] {
		w.followed[visit] = true
		w.walk(target, strings.ReplaceAll(pointer, "/", "."), owner)
	}
}

func (w *walker) report(v Violation) {
	if !slices.ContainsFunc(w.found, func(other Violation) bool { return other.Name == v.Name }) {
		w.found = append(w.found, v)
	}
}

func holdsFile(schema map[string]any) bool {
	encoding, _ := schema["contentEncoding"].(string)
	format, _ := schema["format"].(string)
	return strings.HasPrefix(strings.ToLower(encoding), "base64") ||
		slices.Contains([]string{"binary", "byte", "base64", "base64url", "data-url"}, format)
}

func join(path, element string) string { return strings.TrimPrefix(path+"."+element, ".") }
